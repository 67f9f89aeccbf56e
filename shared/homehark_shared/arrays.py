"""The array types that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Pcm = NDArray[np.int16]
"""Mono sound at 16 kHz."""


def to_pcm(samples: Floats) -> Pcm:
    """From samples in [-1, 1]."""
    return np.rint(samples * 32768).clip(-32768, 32767).astype(np.int16)
