"""Mel-frequency cepstral coefficients and their derivatives."""

from functools import cache

import numpy as np

from homehark_shared.arrays import Floats

FLOOR = 1e-10
"""Power below -100 dB counts as -100 dB, so that digital silence has a logarithm."""


def decibels(power: Floats) -> Floats:
    level_db: Floats = 10 * np.log10(np.maximum(power, FLOOR))
    return level_db


def mfcc(mel_power: Floats, count: int) -> Floats:
    """(..., bands) of mel power to (..., count): the orthonormal DCT-II of its decibels, from c0."""
    return decibels(mel_power) @ _cosines(mel_power.shape[-1], count)


def deltas(tracks: Floats) -> Floats:
    """(frames, n) to its slope per frame: a line fitted through five frames, with the ends repeated."""
    padded = np.concatenate([tracks[:1], tracks[:1], tracks, tracks[-1:], tracks[-1:]])
    slopes: Floats = (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10
    return slopes


@cache
def _cosines(bands: int, count: int) -> Floats:
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count))) * np.sqrt(2 / bands)
    basis[:, 0] /= np.sqrt(2)
    cosines: Floats = basis.astype(np.float32)
    return cosines
