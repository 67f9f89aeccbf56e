"""Backgrounds, noise and microphones, applied to mel power, where a fresh draw costs almost nothing."""

from collections.abc import Mapping

import numpy as np
from scipy import signal

from homehark_features.sound.network import BANDS, HIGH_HZ, LOW_HZ, LOWEST_DB, STEP_DB, mel_power, to_bytes
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound import rooms
from homehark_training.sound.network.courses import Course
from homehark_training.sound.network.takes import FRAME_STEPS, LEVEL_DBFS, STEPS_PER_S

POWER = (10 ** ((LOWEST_DB + STEP_DB * np.arange(256)) / 10)).astype(np.float32)
CENTRES_HZ = np.geomspace(700 + LOW_HZ, 700 + HIGH_HZ, BANDS + 2)[1:-1] - 700
FALL_COLOUR_DB = 0.9
"""Much recoloured, a fall is any clatter."""
_ORDERS = np.arange(1, 7)[:, None]
_RIPPLES = np.cos(_ORDERS * np.linspace(0, np.pi, BANDS)) / _ORDERS**0.7


class Mixer:
    def __init__(self, rng: np.random.Generator, course: Course) -> None:
        self._rng, self._course = rng, course
        one, other = (rooms.noise(120 * RATE_HZ, LEVEL_DBFS, rng) for _ in range(2))
        self._white, power = mel_power(one), mel_power(other)
        self._white_by_band = self._white.mean(0) / self._white.mean(0).sum()
        # Two sounds do not add as powers alone: their phases interfere, as those of two noises do.
        self._interference = (mel_power(one + other) - self._white - power) / np.sqrt(self._white * power)

    def mix(self, front: Array, behind: Mapping[int, Array], falls: Array) -> Array:
        """(frames, steps, bands) bytes: `front`, some over another, in a room, through a microphone."""
        rng, course, count = self._rng, self._course, len(front)
        colours = self._colours(np.where(falls, FALL_COLOUR_DB, course.colour_db)) * self._booms(~falls)
        noisy = self._some(count, course.noisy)
        noise_db = np.where(noisy, rng.uniform(-18, 1, count) - 4 * falls, rng.uniform(-50, -15, count))
        noises = self._noise_shapes(count) * _gain(noise_db)
        microphones = self._microphones(count) * _gain(rng.uniform(-30, 0, count))
        mixed = np.empty_like(front)
        for index, frame in enumerate(front):
            power = POWER.take(frame) * colours[index]
            if rng.random() < course.faded:
                self._fade(power)
            if index in behind:
                gain = 10 ** (rng.uniform(*course.behind_db) / 10)
                power = self._add(power, POWER.take(behind[index]) * (colours[index - 1] * gain))
            power = self._add(power, self._excerpt(self._white) * noises[index]) * microphones[index]
            if rng.random() < course.automatic_gain:
                self._level(power)
            if rng.random() < 0.08:  # a stream starts and ends in digital silence
                power[~frame.any(axis=1)] = 0
            mixed[index] = to_bytes(power)
        return mixed

    def _some(self, count: int, share: float) -> Array:
        return self._rng.random(count) < share

    def _hertz(self, count: int, low: float, high: float) -> Floats:
        """(count, bands): each band's frequency as a multiple of a random one."""
        ratios: Floats = CENTRES_HZ / np.exp(self._rng.uniform(np.log(low), np.log(high), (count, 1)))
        return ratios

    def _excerpt(self, source: Floats) -> Floats:
        return source[self._rng.integers(len(source) - FRAME_STEPS) :][:FRAME_STEPS]

    def _add(self, one: Floats, other: Floats) -> Floats:
        total: Floats = one + other + np.sqrt(one * other) * self._excerpt(self._interference)
        return np.abs(total)

    def _colours(self, spreads_db: Floats) -> Floats:
        """Smooth random frequency responses."""
        decibels = self._rng.normal(0, spreads_db[:, None], (len(spreads_db), len(_RIPPLES))) @ _RIPPLES
        gains: Floats = (10 ** (decibels / 10)).astype(np.float32)
        return gains

    def _booms(self, allowed: Array) -> Floats:
        count = len(allowed)
        lift = (
            _gain(self._rng.uniform(0, 18, count))
            * (allowed & self._some(count, self._course.boomy))[:, None]
        )
        gains: Floats = (1 + lift / (1 + self._hertz(count, 60, 400) ** 3)).astype(np.float32)
        return gains

    def _noise_shapes(self, count: int) -> Floats:
        """From white to brown, at the level of a take."""
        shapes = (1 + self._hertz(count, 60, 12_000) ** 2) ** -self._rng.uniform(0.4, 1.2, (count, 1))
        shapes *= self._colours(np.full(count, 3))
        levelled: Floats = (shapes / (shapes @ self._white_by_band)[:, None]).astype(np.float32)
        return levelled

    def _microphones(self, count: int) -> Floats:
        """Some lack bass, and some the top of the band."""
        cut = self._hertz(count, 50, 600) ** -self._rng.uniform(2, 6, (count, 1))
        bass = 1 + cut * self._some(count, self._course.bass_cut)[:, None]
        top = 1 + self._hertz(count, 2600, 4000) ** 30 * self._some(count, 0.2)[:, None]
        gains: Floats = (1 / bass / top).astype(np.float32)
        return gains

    def _fade(self, power: Floats) -> None:
        """Turn down what is not near the loudest thump."""
        rng = self._rng
        thump = np.convolve(power[:, :10].sum(1), np.ones(5), "same").argmax()
        time_s = (np.arange(FRAME_STEPS) - thump) / STEPS_PER_S
        outside_s = np.maximum(-time_s - rng.uniform(0.3, 0.7), time_s - rng.uniform(0.4, 0.9))
        power *= _gain(-rng.uniform(10, 40) * (outside_s / 0.2).clip(0, 1))

    def _level(self, power: Floats) -> None:
        """Automatic gain, slow or quick to turn down."""
        rng = self._rng
        loudness, pole = power.sum(1), rng.uniform(0.88, 0.98)
        followed = signal.lfilter([1 - pole], [1, -pole], loudness, zi=[np.median(loudness) * pole])[0]
        followed = np.maximum(followed, loudness * max(rng.uniform(-0.3, 0.3), 0))
        gains = (followed / followed.max() + 10 ** rng.uniform(-3, -1)) ** -rng.uniform(0.4, 1)
        power *= gains[:, None].astype(np.float32)


def _gain(decibels: Floats) -> Floats:
    gains: Floats = (10 ** (decibels / 10)).astype(np.float32)[:, None]
    return gains
