"""Training of the shipped network. Only `layers` and `fit` need torch."""
