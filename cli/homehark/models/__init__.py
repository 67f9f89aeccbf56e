"""`homehark train NAME` and `homehark evaluate NAME`: one module per model."""
