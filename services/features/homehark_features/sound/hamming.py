"""The window that all three papers use."""

from functools import cache

import numpy as np

from homehark_features.sound.spectral import frames
from homehark_shared.arrays import Floats


@cache
def hamming(size: int) -> Floats:
    """The periodic Hamming window."""
    return np.hamming(size + 1)[:-1].astype(np.float32)


def hamming_power(samples: Floats, size: int, hop: int) -> Floats:
    spectra = np.fft.rfft(frames(samples, size, hop) * (hamming(size) * size), norm="forward")
    power: Floats = np.square(np.abs(spectra))
    return power
