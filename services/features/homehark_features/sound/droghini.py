"""Droghini's MFCCs. Supervectors need the fitted background model, so classify makes those."""

import numpy as np

from homehark_features.sound.cepstrum import deltas, mfcc
from homehark_features.sound.hamming import hamming_power
from homehark_features.sound.narrowband import narrow, narrow_mel_filters
from homehark_features.sound.windows import windows
from homehark_shared.arrays import Array, Floats

SIZE, HOP = 128, 64
"""16 ms every 8 ms, which is how the paper gets 71 frames into 576 ms."""
MEL_BANDS = 24


def extract(samples: Floats) -> Array:
    """A frame to (windows, 249, 39), in half precision to halve the message."""
    return np.stack([cepstra(window) for window in windows(samples)], dtype=np.float16)


def cepstra(samples: Floats) -> Floats:
    """(frames, 39): 13 MFCCs with no pre-emphasis, and their first and second derivatives."""
    static = mfcc(hamming_power(narrow(samples), SIZE, HOP) @ narrow_mel_filters(SIZE, MEL_BANDS), 13)
    slopes = deltas(static)
    return np.hstack([static, slopes, deltas(slopes)])
