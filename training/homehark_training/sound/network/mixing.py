"""Backgrounds, noise and microphones, applied to mel power, where a fresh draw costs almost nothing."""

import numpy as np
from scipy import signal

from homehark_features.sound.network import BANDS, HIGH_HZ, LOW_HZ, LOWEST_DB, STEP_DB, mel_power, to_bytes
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound import rooms
from homehark_training.sound.network.takes import FRAME_STEPS, LEVEL_DBFS

POWER = (10 ** ((LOWEST_DB + STEP_DB * np.arange(256)) / 10)).astype(np.float32)
CENTRES_HZ = np.geomspace(700 + LOW_HZ, 700 + HIGH_HZ, BANDS + 2)[1:-1] - 700


class Mixer:
    def __init__(self, rng: np.random.Generator, colour_db: float, highest_cut_hz: float) -> None:
        self._rng, self._colour_db, self._highest_cut_hz = rng, colour_db, highest_cut_hz
        one, other = (rooms.noise(120 * RATE_HZ, LEVEL_DBFS, rng) for _ in range(2))
        self._white, power = mel_power(one), mel_power(other)
        # Two sounds do not add as powers alone: their phases interfere, as those of two noises do.
        self._interference = (mel_power(one + other) - self._white - power) / np.sqrt(self._white * power)

    def mix(self, front: Array, behind: Array, behind_db: Floats, noise_db: Floats) -> Array:
        """(frames, steps, bands) bytes: `front` over `behind`, in a noisy room, through some microphone."""
        rng, count = self._rng, len(front)
        power: Floats = POWER[front] * self._colour(count, self._colour_db)
        power = self._add(power, POWER[behind] * self._colour(count, self._colour_db) * _gain(behind_db))
        power = self._add(power, self._noise(count) * _gain(noise_db))
        power *= self._colour(count, self._colour_db) * self._band_limits(count)
        power += self._excerpts(self._white, count) * _gain(rng.uniform(-75, -35, count))
        # A stream starts and ends in digital silence.
        edges = (rng.random((count, 1)) < 0.08) & ~front.any(axis=2)
        for frame in power:
            self._mistreat(frame)
        power[edges] = 0
        return to_bytes(power * _gain(rng.uniform(-35, 0, count)))

    def _add(self, one: Floats, other: Floats) -> Floats:
        total: Floats = one + other + np.sqrt(one * other) * self._excerpts(self._interference, len(one))
        return np.abs(total)

    def _excerpts(self, source: Floats, count: int) -> Floats:
        starts = self._rng.integers(len(source) - FRAME_STEPS, size=count)
        return np.stack([source[start : start + FRAME_STEPS] for start in starts])

    def _noise(self, count: int) -> Floats:
        """From white to brown, at the level of a take."""
        knee_hz = np.exp(self._rng.uniform(np.log(60), np.log(6000), (count, 1, 1)))
        slope = self._rng.uniform(0.4, 1.2, (count, 1, 1))
        shape = (1 + (CENTRES_HZ / knee_hz) ** 2) ** -slope * self._colour(count, 3)
        shape /= np.average(shape, axis=2, weights=self._white[:500].mean(0), keepdims=True)
        noise: Floats = self._excerpts(self._white, count) * shape.astype(np.float32)
        return noise

    def _colour(self, count: int, spread_db: float) -> Floats:
        """A smooth random frequency response."""
        orders = np.arange(1, 7)
        ripples = np.cos(np.outer(orders, np.linspace(0, np.pi, BANDS))) / orders[:, None] ** 0.7
        decibels = self._rng.normal(0, spread_db, (count, 1, len(orders))) @ ripples
        gains: Floats = (10 ** (decibels / 10)).astype(np.float32)
        return gains

    def _band_limits(self, count: int) -> Floats:
        rng, shape = self._rng, (count, 1, 1)
        cut_hz = np.exp(rng.uniform(np.log(40), np.log(self._highest_cut_hz), shape))
        low_hz = np.where(rng.random(shape) < 0.35, cut_hz, 15)
        high_hz = np.where(rng.random(shape) < 0.3, rng.uniform(2600, 4000, shape), 8000)
        high_pass = 1 + (low_hz / CENTRES_HZ) ** rng.uniform(2, 8, shape)
        gains: Floats = (1 / high_pass / (1 + (CENTRES_HZ / high_hz) ** 30)).astype(np.float32)
        return gains

    def _mistreat(self, frame: Floats) -> None:
        """Automatic gain, and a notch in the response."""
        rng = self._rng
        if rng.random() < 0.15:
            loudness = frame.sum(1)
            pole = rng.uniform(0.8, 0.98)
            followed = signal.lfilter([1 - pole], [1, -pole], loudness, zi=[np.median(loudness)])[0]
            followed = np.maximum(followed, loudness * rng.uniform(0, 0.5))
            frame *= ((followed / followed.max() + 1e-3) ** -rng.uniform(0.2, 0.7) * 0.3)[:, None]
        if rng.random() < 0.15:
            band = rng.integers(BANDS)
            frame[:, band : band + rng.integers(2, 7)] *= 10 ** rng.uniform(-2, 0)


def _gain(decibels: Floats) -> Floats:
    gains: Floats = (10 ** (decibels / 10)).astype(np.float32)[:, None, None]
    return gains
