"""Crying against not crying, by an SVC on the features that SFFS chose."""

from pathlib import Path

import numpy as np

from homehark_classify.sound.fitted import Threshold
from homehark_classify.sound.svm import Svc
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.envelope import Kind


def margins(svc: Svc, vectors: Array) -> Floats:
    """`cry` is the first label. A vector of zeros means that no frame of the window held crying."""
    return np.where(vectors.any(axis=1), svc.margins(vectors)[:, 0], -np.inf)


class Model:
    def __init__(self, folder: Path) -> None:
        self._svc = Svc.load(folder)
        self._threshold = Threshold.load(folder)

    def score(self, vectors: Array) -> dict[Kind, list[float]]:
        return {"cry": self._threshold.scores(margins(self._svc, vectors))}
