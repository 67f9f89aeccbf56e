"""A model that is its examples: kernel ridge regression, solved for whichever sensors are present.

When a sensor drops out the regression is solved again without its features, so the answer is the one that
training on the remaining sensors would have given, and nothing is made up in the lost one's place.
"""

import zipfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import FEATURES_VERSION, WINDOW_STEPS

FILE = "examples.npz"
KERNEL_WIDTH = 0.3
RIDGE = 0.003
LEAST_SPREAD = 0.03
"""Keeps a feature that happened never to vary from deciding everything."""
BACK, THIGH = POSTURES = ("back.posture", "thigh.posture")
SAME_POSTURE = 7.5
"""m/s² between two directions of gravity, or 45 degrees."""
WILD = 25.0
"""The most that one feature adds to a step's strangeness."""


@dataclass(frozen=True, eq=False)
class Examples:
    actions: list[str]
    labels: Array
    """(n,), indices into `actions`."""
    groups: dict[str, Floats]
    """(n, size) for each group of features."""

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            with np.load(folder / FILE) as stored:
                if stored["version"] != FEATURES_VERSION:
                    raise HomeharkError(f"{folder} is from another version of homehark; train it again")
                groups = {name: stored[name] for name in stored if "." in name}
                return cls(stored["actions"].tolist(), stored["labels"], groups)
        except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise HomeharkError(f"{folder} is not a usable model of actions: {error}") from error


class ExampleModel:
    def __init__(self, examples: Examples) -> None:
        self.actions = examples.actions
        self._examples = examples
        self._solved = lru_cache(4)(self._solve)

    def judge(self, features: dict[str, Floats]) -> tuple[Floats, float] | None:
        """Each action's chance, and how strange the step is for the likeliest: about 1 for a typical example.

        None if the model knows none of these sensors.
        """
        names = tuple(name for name in self._examples.groups if name in features)
        if not names:
            return None
        values = np.concatenate([features[name] for name in names])
        return self._solved(names).judge(values, self._possible(features))

    def _possible(self, features: dict[str, Floats]) -> Array:
        """The actions ever seen in this posture. Among hundreds of features, its few would be outvoted."""
        alike = np.ones(len(self._examples.labels), bool)
        for name in POSTURES:
            if name in features and name in self._examples.groups:
                alike &= np.linalg.norm(self._examples.groups[name] - features[name], axis=1) < SAME_POSTURE
        return np.bincount(self._examples.labels, alike) > 0

    def _solve(self, names: tuple[str, ...]) -> "_Regression":
        table = np.hstack([self._examples.groups[name] for name in names], dtype=np.float64)
        return _Regression(table, self._examples.labels)


class _Regression:
    def __init__(self, table: Floats, labels: Array) -> None:
        members = np.eye(labels.max() + 1)[labels]
        shares = (members / members.sum(axis=0)).T
        within = table - (shares @ table)[labels]
        # A feature counts by how steady it is within an action.
        self._centre = table.mean(axis=0)
        self._scale = np.sqrt(within.var(axis=0) + 0.01 * table.var(axis=0) + LEAST_SPREAD**2)
        points = (table - self._centre) / self._scale
        self._means = shares @ points
        # A short recording understates how much an action varies, and its windows overlap.
        independent = 1 + members.sum(axis=0)[:, None] / WINDOW_STEPS
        allowance = (independent + 1) / (independent - 1)
        self._variances = allowance * (0.5 + 0.5 * shares @ (within / self._scale) ** 2)
        self._squares = (points * points).sum(axis=1)
        self._gamma = KERNEL_WIDTH / max(self._squares.mean(), 1.0)
        kernel = np.exp(self._gamma * (2 * points @ points.T - self._squares - self._squares[:, None]))
        self._weights = np.linalg.solve(kernel + RIDGE * np.eye(len(points)), members)
        self._points = points

    def judge(self, values: Floats, possible: Array) -> tuple[Floats, float]:
        if not possible.any():
            return np.zeros(len(possible)), WILD
        point = (values - self._centre) / self._scale
        likeness = np.exp(self._gamma * (2 * (self._points @ point) - self._squares - point @ point))
        chances = np.maximum(likeness @ self._weights, 1e-6) ** 2 * possible
        best = chances.argmax()
        strangeness = np.minimum((point - self._means[best]) ** 2 / self._variances[best], WILD).mean()
        return chances / chances.sum(), float(strangeness)
