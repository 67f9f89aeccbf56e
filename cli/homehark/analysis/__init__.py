"""What `homehark analyze` does with each recording, and how it tells."""
