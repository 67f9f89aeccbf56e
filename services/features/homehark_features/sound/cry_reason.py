"""The infant-cry paper's description of a clip: ten features of its crying frames."""

import numpy as np

from homehark_features.sound.cepstrum import deltas, mfcc
from homehark_features.sound.endpoints import crying, zero_crossings
from homehark_features.sound.narrowband import NARROW_HZ, narrow, narrow_mel_filters
from homehark_features.sound.shape import centroid_and_bandwidth, peaks_and_valleys, roll_off
from homehark_features.sound.spectral import frames, hamming, power_spectra
from homehark_shared.arrays import Array, Floats

SIZE, HOP = 256, 128
MEL_BANDS = 26
WIDTHS = {
    "magnitude": 1,
    "average": 1,
    "rms": 1,
    "zero crossings": 1,
    "centroid": 1,
    "bandwidth": 1,
    "roll-off": 1,
    "peak": 7,
    "valley": 7,
    "mfcc": 24,
}
FEATURE_OF_COLUMN = np.tile(np.repeat(list(WIDTHS), list(WIDTHS.values())), 2)


def extract(samples: Floats) -> Array:
    """A clip to (90,): each feature's means over the crying frames, then its standard deviations.

    All zeros if no frame holds crying.
    """
    nothing = np.zeros(len(FEATURE_OF_COLUMN), np.float32)
    if len(samples) < 2 * SIZE:
        return nothing
    sound = narrow(samples)
    sound /= max(np.abs(sound).max(), 1e-9)
    framed = frames(sound, SIZE, HOP)
    magnitude, energy = np.abs(framed).sum(axis=1), np.vecdot(framed, framed)
    crossing_rate = zero_crossings(framed) / SIZE
    kept = crying(magnitude, energy, crossing_rate)
    if not kept.any():
        return nothing
    in_time = np.column_stack([magnitude, framed.mean(axis=1), np.sqrt(energy / SIZE), crossing_rate])
    tracks = np.column_stack([in_time[kept], _in_frequency(power_spectra(sound, SIZE, HOP, hamming)[kept])])
    return np.concatenate([tracks.mean(axis=0), tracks.std(axis=0)], dtype=np.float32)


def _in_frequency(power: Floats) -> Floats:
    cepstra = mfcc(power @ narrow_mel_filters(SIZE, MEL_BANDS), 13)[:, 1:]
    spread, contrast = centroid_and_bandwidth(power), peaks_and_valleys(power, NARROW_HZ)
    return np.column_stack([*spread, roll_off(power), *contrast, cepstra, deltas(cepstra)])
