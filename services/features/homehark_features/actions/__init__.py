"""One wearer's sensors to joint angles, movements and features, a step at a time."""

from homehark_features.actions.wearer import ActionFeatures

__all__ = ["ActionFeatures"]
