"""The `homehark` command, which wires the services together."""
