"""The window that all three papers use."""

from functools import cache

import numpy as np

from homehark_shared.arrays import Floats


@cache
def hamming(size: int) -> Floats:
    """The periodic Hamming window."""
    return np.hamming(size + 1)[:-1].astype(np.float32)
