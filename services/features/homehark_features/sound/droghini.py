"""Droghini's MFCCs. Supervectors need the fitted background model, so classify makes those."""

import numpy as np

from homehark_features.sound.cepstrum import FLOOR, deltas, mfcc
from homehark_features.sound.narrowband import narrow, narrow_mel_filters
from homehark_features.sound.spectral import filtered_spectra, hamming
from homehark_features.sound.windows import windows
from homehark_shared.arrays import Array, Floats

SIZE, HOP = 128, 64
"""16 ms every 8 ms, which is how the paper gets 71 frames into 576 ms."""
MEL_BANDS = 24


def extract(samples: Floats) -> Array:
    """A frame to (windows, 249, 39), in half precision to halve the message.

    c0 counts from each window's loudest moment, so that a microphone's gain is not what makes a sound odd.
    """
    tracks = np.stack([cepstra(window) for window in windows(samples)])
    tracks[:, :, 0] -= tracks[:, :, 0].max(axis=1, keepdims=True)
    return tracks.astype(np.float16)


def cepstra(samples: Floats) -> Floats:
    """(frames, 39): 13 MFCCs with no pre-emphasis, and their first and second derivatives.

    Digital silence, as before a stream starts, is stranger than any fall, so the other frames repeat in its
    place. If there are none, all is zero.
    """
    mel = filtered_spectra(narrow(samples), SIZE, HOP, narrow_mel_filters(SIZE, MEL_BANDS), hamming)
    static = np.resize(mfcc(mel[mel.max(axis=1) > FLOOR], 13), (len(mel), 13))
    slopes = deltas(static)
    return np.hstack([static, slopes, deltas(slopes)])
