"""Short-time spectra and mel filters, shared by the sound methods."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ

BLOCK = 32_768
"""Frames with this many samples in all, and their spectra, stay in the processor's cache."""


def frames(samples: Floats, size: int, hop: int) -> Floats:
    """A read-only view, (frames, size), with no padding at either end."""
    return sliding_window_view(samples, size)[::hop]


@cache
def hann(size: int) -> Floats:
    """The periodic Hann window."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


@cache
def hamming(size: int) -> Floats:
    """The periodic Hamming window, which all three papers use."""
    return np.hamming(size + 1)[:-1].astype(np.float32)


def power_spectra(samples: Floats, size: int, hop: int, window: Callable[[int], Floats] = hann) -> Floats:
    """Squared magnitudes of windowed frames, (frames, size // 2 + 1)."""
    return _power(frames(samples, size, hop), window(size) * size, size // 2 + 1)


def filtered_spectra(
    samples: Floats, size: int, hop: int, filters: Floats, window: Callable[[int], Floats] = hann
) -> Floats:
    """`power_spectra` times (bins, bands) of filters, which may stop short of the highest bin."""
    framed, scaled, step = frames(samples, size, hop), window(size) * size, BLOCK // size
    blocks = [framed[start : start + step] for start in range(0, len(framed), step)]
    return np.concatenate([_power(block, scaled, len(filters)) @ filters for block in blocks])


def _power(framed: Floats, scaled_window: Floats, bins: int) -> Floats:
    # Only with a norm does NumPy transform float32 as float32; the window's scale undoes it.
    spectra = np.fft.rfft(framed * scaled_window, norm="forward")[:, :bins]
    power: Floats = np.square(spectra.real) + np.square(spectra.imag)
    return power


@cache
def mel_filters(size: int, bands: int, low_hz: float, high_hz: float) -> Floats:
    """Triangles of height 1 on the HTK mel scale, (size // 2 + 1, bands)."""
    edges_hz = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    bins_hz = np.fft.rfftfreq(size, 1 / RATE_HZ)
    triangles = [np.interp(bins_hz, edges_hz[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)
