"""Synthesised household sounds. They show the path at work and say nothing about accuracy."""

import numpy as np

from homehark_shared.arrays import Floats, Pcm
from homehark_shared.messages.sound import RATE_HZ

BLOWS = ((0.0, 0.3), (0.08, 1.0), (0.45, 0.2))
"""When each lands, in s, and how hard."""
BLOW_PARTS = ((220, 0, 0.08), (1600, -16, 0.03), (390, -24, 0.3))
"""Cutoff in Hz, level in dB and decay in s."""


def room_tone(samples: int, rng: np.random.Generator) -> Floats:
    return _at_level(_low_passed(rng.normal(size=samples), cutoff_hz=600), -62)


def cry(seconds: float, rng: np.random.Generator) -> Floats:
    """Wails of about a second, rising and falling around 450 Hz, with a breath between them."""
    parts: list[Floats] = []
    while sum(map(len, parts)) < seconds * RATE_HZ:
        along = np.linspace(0, 1, int(rng.uniform(0.8, 1.3) * RATE_HZ))
        wobble = _at_level(_low_passed(rng.normal(size=len(along)), cutoff_hz=12), -36)
        pitch_hz = rng.uniform(360, 410) * (1 + 0.25 * np.sin(np.pi * along**0.7)) * (1 + wobble)
        phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
        voice = sum(_formants(n * pitch_hz) * np.sin(n * phase) for n in range(1, 13))
        breathy = voice + 0.05 * _low_passed(rng.normal(size=len(along)), cutoff_hz=3000)
        parts += [breathy * np.sin(np.pi * along) ** 0.4, np.zeros(int(rng.uniform(0.25, 0.4) * RATE_HZ))]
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


def to_pcm(sound: Floats) -> Pcm:
    return np.clip(sound * 32768, -32768, 32767).astype(np.int16)


def _formants(frequency_hz: Floats) -> Floats:
    peaks = [weight / (1 + ((frequency_hz - at_hz) / 350) ** 2) for at_hz, weight in ((1150, 1), (3000, 0.4))]
    return np.asarray(0.03 + sum(peaks))


def _low_passed(sound: Floats, cutoff_hz: float) -> Floats:
    frequencies_hz = np.fft.rfftfreq(len(sound), 1 / RATE_HZ)
    return np.fft.irfft(np.fft.rfft(sound) / np.hypot(1, (frequencies_hz / cutoff_hz) ** 1.5), len(sound))


def _at_level(sound: Floats, level_dbfs: float) -> Floats:
    return np.asarray(sound * 10 ** (level_dbfs / 20) / np.sqrt(np.mean(sound**2)))
