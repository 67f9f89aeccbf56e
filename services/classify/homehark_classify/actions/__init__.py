"""A wearer's features to the action that they are doing."""

from homehark_classify.actions.classifier import ActionClassifier

__all__ = ["ActionClassifier"]
