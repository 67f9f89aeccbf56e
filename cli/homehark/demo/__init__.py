"""The simulated home of `homehark demo`."""
