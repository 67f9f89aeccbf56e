"""The infant-cry paper's features as a live detector's: each window is described like a whole clip."""

import numpy as np

from homehark_features.sound import cry_reason
from homehark_features.sound.windows import windows
from homehark_shared.arrays import Array, Floats


def extract(samples: Floats) -> Array:
    """A frame to (windows, 90)."""
    return np.stack([cry_reason.extract(window) for window in windows(samples)])
