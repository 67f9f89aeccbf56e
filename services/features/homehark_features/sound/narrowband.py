"""The 8 kHz sound that the Droghini and infant-cry methods work on."""

import numpy as np

from homehark_features.sound.spectral import mel_filters
from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ

NARROW_HZ = RATE_HZ // 2
_REACH = 20


def _half_band() -> Floats:
    taps = np.sinc(np.arange(-_REACH, _REACH + 1) / 2) * np.kaiser(2 * _REACH + 1, 5.0)
    unit_gain: Floats = (taps / taps.sum()).astype(np.float32)
    return unit_gain


_TAPS = _half_band()


def narrow(samples: Floats) -> Floats:
    """(n,) at 16 kHz to (ceil(n / 2),) at 8 kHz, with no delay."""
    padded = np.pad(samples, _REACH)
    # Of a half-band filter's even taps only the centre is not zero, so only the odd samples are convolved.
    odd = np.convolve(padded[1::2], _TAPS[1::2], "valid")
    even = samples[::2] * _TAPS[_REACH]
    narrowed: Floats = even + odd[: len(even)]
    return narrowed


def narrow_mel_filters(size: int, bands: int) -> Floats:
    """(size // 2 + 1, bands): bins at 8 kHz are the lower half of those of a frame twice as long at 16."""
    return mel_filters(2 * size, bands, 0, NARROW_HZ / 2)[: size // 2 + 1]
