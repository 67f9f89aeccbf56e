"""Log-mel for the sound network.

It stops under 4 kHz: many cameras carry nothing higher, and neither do most recordings of cries, so a wider
band would teach the network that an empty top octave means a baby.
"""

import numpy as np

from homehark_features.sound.spectral import filtered_spectra, mel_filters
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import RATE_HZ

SIZE = 512
HOP = 250
BANDS = 48
LOW_HZ = 10.0
HIGH_HZ = 3800.0
STEP_DB = 0.5
LOWEST_DB = -85.0
"""A byte spans from under the noise of 16-bit sound to a full-scale tone."""


def mel_power(samples: Floats) -> Floats:
    """(steps, BANDS), 64 steps a second."""
    bins = int(HIGH_HZ * SIZE / RATE_HZ) + 1
    return filtered_spectra(samples, SIZE, HOP, mel_filters(SIZE, BANDS, LOW_HZ, HIGH_HZ)[:bins])


def to_bytes(power: Floats) -> Array:
    steps: Floats = np.log10(power + np.float32(1e-12))
    steps *= 10 / STEP_DB
    steps += 0.5 - LOWEST_DB / STEP_DB
    return steps.clip(0, 255, out=steps).astype(np.uint8)


def extract(samples: Floats) -> Array:
    """(steps, BANDS) bytes, each counting `STEP_DB` above `LOWEST_DB`."""
    return to_bytes(mel_power(samples))
