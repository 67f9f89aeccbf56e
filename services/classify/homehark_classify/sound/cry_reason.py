"""Why a baby cries, said only when the model has shown that it knows."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from homehark_classify.sound.fitted import Part
from homehark_classify.sound.svm import Svc
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import Reason

SIGNIFICANT = 0.01


@dataclass(frozen=True)
class Trial(Part):
    """How the model did on cries that it had not seen."""

    p_value: Array
    """Of the permutation test of its balanced accuracy over the reasons."""
    reasons: Array
    precision: Array
    """For each reason, the share of the times that it was named that it was right."""

    def trusted(self) -> list[str]:
        """A model that beats chance overall may still be mostly wrong about one reason."""
        reasons: list[str] = self.reasons[(self.p_value <= SIGNIFICANT) & (self.precision > 0.5)].tolist()
        return reasons


@dataclass(frozen=True)
class Familiar(Part):
    """The extent of the cries that the trial was held on. It says nothing about sounds beyond them."""

    mean: Floats
    scale: Floats
    furthest: Array
    """In standard deviations, over all features."""

    @classmethod
    def of(cls, cries: Floats) -> "Familiar":
        mean, scale = cries.mean(axis=0), cries.std(axis=0) + 1e-6
        return cls(mean, scale, np.linalg.norm((cries - mean) / scale, axis=1).max())

    def holds(self, vector: Floats) -> bool:
        return bool(np.linalg.norm((vector - self.mean) / self.scale) <= 2 * self.furthest)


class Model:
    def __init__(self, folder: Path) -> None:
        self._trusted = Trial.load(folder).trusted()
        self._familiar = Familiar.load(folder)
        self._svc = Svc.load(folder)

    def judge(self, vectors: Array) -> Reason:
        """The vector of one clip to its reason. A vector of zeros means that no frame held crying."""
        if not vectors.any() or not self._familiar.holds(vectors):
            return "unknown"
        answer = str(self._svc.predict(vectors[None])[0])
        return cast(Reason, answer) if answer in self._trusted else "unknown"
