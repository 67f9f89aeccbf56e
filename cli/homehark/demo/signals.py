"""Synthesised household sounds. They show the path at work and say nothing about accuracy."""

import numpy as np

from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ

BLOWS = ((0.0, 0.35), (0.06, 1.0), (0.57, 0.21))
"""When each lands, in s, and how hard."""
BLOW_PARTS = ((142, 0, 0.112), (753, -20, 0.038), (243, -24, 0.42))
"""Cutoff in Hz, level in dB and decay in s."""


def room_tone(samples: int, rng: np.random.Generator) -> Floats:
    return _at_level(_low_passed(rng.normal(size=samples), cutoff_hz=600), -62)


def cry(seconds: float, rng: np.random.Generator) -> Floats:
    """Wails of under a second, rising and falling around 650 Hz, with a breath between them."""
    parts: list[Floats] = []
    while sum(map(len, parts)) < seconds * RATE_HZ:
        along = np.linspace(0, 1, int(rng.uniform(0.69, 0.83) * RATE_HZ))
        wobble = _at_level(_low_passed(rng.normal(size=len(along)), cutoff_hz=12), -36)
        pitch_hz = rng.uniform(520, 592) * (1 + 0.33 * np.sin(np.pi * along**0.94)) * (1 + wobble)
        phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
        voice = sum(_formants(n * pitch_hz) * np.sin(n * phase) for n in range(1, 13))
        breathy = voice + 0.08 * _low_passed(rng.normal(size=len(along)), cutoff_hz=3000)
        parts += [breathy * np.sin(np.pi * along) ** 0.51, np.zeros(int(rng.uniform(0.20, 0.32) * RATE_HZ))]
    return _at_level(np.concatenate(parts), -24)


def fall(rng: np.random.Generator) -> Floats:
    """A heavy body in three blows, as of hip, shoulder and arm: each a thud, a slap and the room's echo."""
    time_s = np.arange(2 * RATE_HZ) / RATE_HZ
    sound = np.zeros(len(time_s))
    for at_s, weight in BLOWS:
        for cutoff_hz, level_db, decay_s in BLOW_PARTS:
            noise = _at_level(_low_passed(rng.normal(size=len(time_s)), cutoff_hz), level_db)
            sound += weight * noise * np.exp(-abs(time_s - at_s) / decay_s) * (time_s >= at_s)
    return _at_level(sound, -28)


def _formants(frequency_hz: Floats) -> Floats:
    peaks = [weight / (1 + ((frequency_hz - at_hz) / 140) ** 2) for at_hz, weight in ((890, 1), (2801, 0.5))]
    return np.asarray(0.03 + sum(peaks))


def _low_passed(sound: Floats, cutoff_hz: float) -> Floats:
    frequencies_hz = np.fft.rfftfreq(len(sound), 1 / RATE_HZ)
    return np.fft.irfft(np.fft.rfft(sound) / np.hypot(1, (frequencies_hz / cutoff_hz) ** 1.5), len(sound))


def _at_level(sound: Floats, level_dbfs: float) -> Floats:
    return np.asarray(sound * 10 ** (level_dbfs / 20) / np.sqrt(np.mean(sound**2)))
