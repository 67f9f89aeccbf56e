"""Training sequences for the watch: other wrists, other watches and other paces than were recorded."""

import numpy as np
from scipy.spatial.transform import Rotation

from homehark_shared.arrays import Array, Floats
from homehark_training.actions.takes import Take

SAMPLES = 50
STEPS = 36
SEQUENCES = 20
CHANGES = 0.2
"""The share of sequences in which the wearer turns to another action."""
WAYS_WORN = np.array([[1, 1, 1], [-1, 1, 1], [-1, -1, 1], [1, -1, 1]])
"""As recorded, on the other wrist, and each of those with the watch turned round."""
WAYS_SHARES = (0.45, 0.35, 0.1, 0.1)
SLIP_DEG = (15, 7, 7)
WITHOUT_GYRO = 0.12
VIGOUR = (0.65, 1.2)
"""Older people swing their arms less than wisdm's did."""


class Batches:
    def __init__(self, takes: list[Take], actions: list[str], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        signals = [np.concatenate([np.asarray(step.watch) for step in take.steps]) for take in takes]
        self._signal = np.concatenate(signals)
        self._lengths = np.array([len(signal) for signal in signals])
        self._starts = self._lengths.cumsum() - self._lengths
        self._labels = np.array([actions.index(take.label) for take in takes])
        people = np.array([take.person for take in takes])
        # Eating has four times the recordings of anything else, and gets twice the weight.
        shares = self._lengths / np.bincount(self._labels, self._lengths)[self._labels] ** 0.5
        self._shares = shares / shares.sum()
        self._same_person = [np.flatnonzero(people == person) for person in people]

    def draw(self) -> tuple[Floats, Array]:
        """Signals (STEPS, SEQUENCES, SAMPLES, 6) and their labels (STEPS, SEQUENCES)."""
        random = self._random
        first = random.choice(len(self._labels), SEQUENCES, p=self._shares)
        second = np.array([random.choice(self._same_person[take]) for take in first])
        change = np.where(random.random(SEQUENCES) < CHANGES, random.integers(6, STEPS - 4, SEQUENCES), STEPS)
        takes = np.where(np.arange(STEPS) < change[:, None], first[:, None], second[:, None])
        signals = self._worn_otherwise(self._gentler(self._cut(takes)))
        return signals.reshape(SEQUENCES, STEPS, SAMPLES, 6).swapaxes(0, 1).copy(), self._labels[
            takes
        ].T.copy()

    def _cut(self, takes: Array) -> Floats:
        """(SEQUENCES, STEPS * SAMPLES, 6), from a random moment and at a random pace."""
        pace = np.exp(self._random.uniform(-0.18, 0.18, (SEQUENCES, 1)))
        lengths = self._lengths[takes].repeat(SAMPLES, axis=1)
        at = self._random.random((SEQUENCES, 1)) * lengths + pace * np.arange(STEPS * SAMPLES)
        rows = self._starts[takes].repeat(SAMPLES, axis=1) + at.astype(int) % (lengths - 1)
        before, after = self._signal.take(rows, axis=0), self._signal.take(rows + 1, axis=0)
        return np.asarray(before + (after - before) * (at % 1).astype(np.float32)[..., None])

    def _gentler(self, signals: Floats) -> Floats:
        steps = signals.reshape(SEQUENCES, STEPS, SAMPLES, 6)
        gravity = (
            np.einsum("stnc->stc", steps)[:, :, None] * np.array([1, 1, 1, 0, 0, 0], np.float32) / SAMPLES
        )
        vigour = self._random.uniform(*VIGOUR, (SEQUENCES, 1, 1, 1)).astype(np.float32)
        return np.asarray(gravity + vigour * (steps - gravity)).reshape(signals.shape)

    def _worn_otherwise(self, signals: Floats) -> Floats:
        random = self._random
        ways = WAYS_WORN[random.choice(len(WAYS_WORN), SEQUENCES, p=WAYS_SHARES)]
        slips = Rotation.from_rotvec(random.normal(0, SLIP_DEG, (SEQUENCES, 3)), degrees=True).as_matrix()
        turns = np.zeros((SEQUENCES, 6, 6), np.float32)
        turns[:, :3, :3] = slips * ways[:, None] * random.normal(1, 0.02, (SEQUENCES, 1, 1))
        # A mirror reverses the sense of every turn.
        gyro_gain = (
            ways.prod(axis=1)
            * random.uniform(0.9, 1.1, SEQUENCES)
            * (random.random(SEQUENCES) > WITHOUT_GYRO)
        )
        turns[:, 3:, 3:] = slips * ways[:, None] * gyro_gain[:, None, None]
        # The recordings are at 20 Hz: a faster watch is sharper, and a filtered one duller.
        sharpness = random.uniform(-0.15, 0.6, (SEQUENCES, 1, 1)).astype(np.float32)
        signals[:, 1:-1] -= sharpness * np.diff(signals, 2, axis=1)
        hiss = (random.random((SEQUENCES, 1, 1)) ** 2 * [0.15, 0.15, 0.15, 0.04, 0.04, 0.04]).astype(
            np.float32
        )
        signals += hiss * (random.random(signals.shape, np.float32) - 0.5)
        return np.asarray(signals @ turns)
