"""Actions offline: the pipeline, and training and scoring its models."""
