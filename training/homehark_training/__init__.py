"""The offline pipeline, and the training and scoring of every model."""
