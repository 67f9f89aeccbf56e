"""The activity model as data: two small perceptrons and the network, in one `.npz`."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from homehark_classify.activity.network import Network
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.activity import PLACEMENTS

NAME = "activity"
EVIDENCE = ("opinion", "second_opinion", "sureness")
"""The learnt evidence nodes; the network's inputs are these and then the features."""


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Rectified layers, each a matrix whose last row is the bias. Inputs are features, then the placement."""

    layers: list[Floats]

    def logits(self, features: Floats, placement: str) -> Floats:
        first, width = self.layers[0], features.shape[1]
        if width + len(PLACEMENTS) + 1 != len(first):
            raise HomeharkError("the activity model was made by another version of homehark: train it again")
        values = features @ first[:width] + (first[width + PLACEMENTS.index(placement)] + first[-1])
        for layer in self.layers[1:]:
            values = np.maximum(values, 0) @ layer[:-1] + layer[-1]
        return np.asarray(values)


def with_evidence(logits: Floats, features: Floats) -> Floats:
    """The network's inputs: the perceptron's first and second choice, their margin, and the features."""
    ranks = np.argsort(-logits, axis=1)[:, :2]
    best, second = np.take_along_axis(logits, ranks, axis=1).T
    return np.column_stack([ranks.astype(np.float32), best - second, features])


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    steps: Perceptron
    network: Network
    falls: Perceptron

    def save(self, folder: Path) -> None:
        arrays = {f"network.{field.name}": getattr(self.network, field.name) for field in fields(Network)}
        for name, perceptron in (("steps", self.steps), ("falls", self.falls)):
            arrays |= {f"{name}.{depth}": layer for depth, layer in enumerate(perceptron.layers)}
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(folder / "model.npz", **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            with np.load(folder / "model.npz") as file:
                steps, falls = (
                    Perceptron([file[f"{name}.{depth}"] for depth in range(3)]) for name in ("steps", "falls")
                )
                network = Network(**{field.name: file[f"network.{field.name}"] for field in fields(Network)})
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
            raise HomeharkError(f"{folder} is not a usable activity model: {error}") from error
        return cls(steps=steps, network=network, falls=falls)
