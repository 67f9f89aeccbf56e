"""The shape of a spectrum. Each function takes (frames, bins) of power from 0 Hz to half the rate."""

from itertools import pairwise

import numpy as np

from homehark_features.sound.cepstrum import FLOOR, decibels
from homehark_shared.arrays import Array, Floats

OCTAVE_EDGES_HZ = (0, 100, 200, 400, 800, 1600, 3200)


def centroid_and_bandwidth(power: Floats) -> tuple[Floats, Floats]:
    """The mean and standard deviation of each frame's power over frequency, in bins."""
    bins = np.arange(power.shape[1], dtype=np.float64)
    total = np.maximum(power.sum(axis=1), FLOOR)
    centroid = power @ bins / total
    return centroid, np.sqrt(np.maximum(power @ bins**2 / total - centroid**2, 0))


def roll_off(power: Floats, share: float = 0.85) -> Array:
    """The first bin by which each frame has `share` of its power."""
    running = power.cumsum(axis=1)
    bins: Array = (running >= share * running[:, -1:]).argmax(axis=1)
    return bins


def peaks_and_valleys(power: Floats, rate_hz: int, share: float = 0.2) -> tuple[Floats, Floats]:
    """Spectral contrast: in each of 7 octaves, the mean of the top and the bottom `share` of magnitudes.

    Both are (frames, 7), as 10 log10.
    """
    magnitude = np.sqrt(power)
    bins = power.shape[1]
    edges = [edge_hz * 2 * (bins - 1) // rate_hz for edge_hz in OCTAVE_EDGES_HZ]
    means = np.zeros((bins, 2, len(edges)), magnitude.dtype)
    for octave, (low, high) in enumerate(pairwise([*edges, bins])):
        magnitude[:, low:high].sort(axis=1)
        count = max(1, round(share * (high - low)))
        means[high - count : high, 0, octave] = means[low : low + count, 1, octave] = 1 / count
    peaks, valleys = np.hsplit(decibels(magnitude @ means.reshape(bins, -1)), 2)
    return peaks, valleys
