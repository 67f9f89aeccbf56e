"""Falls as sounds unlike the ordinary, and unlike every known false alarm (Droghini et al.)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from homehark_classify.sound.fitted import Part, Threshold
from homehark_classify.sound.svm import Machine, squared_distances
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.envelope import Kind

RELEVANCE = 16
"""A Gaussian's mean moves half way to the data once it accounts for this many frames."""


@dataclass(frozen=True)
class Background(Part):
    """A mixture of diagonal Gaussians over the MFCCs of ordinary sound."""

    weights: Floats
    means: Floats
    variances: Floats

    def posteriors(self, cepstra: Floats) -> Floats:
        """(frames, 39) to (frames, Gaussians)."""
        constant = (self.means**2 / self.variances + np.log(self.variances)).sum(axis=1)
        logs = cepstra @ (self.means / self.variances).T - cepstra**2 @ (0.5 / self.variances).T
        logs += np.log(self.weights) - 0.5 * constant
        likelihoods = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -50))
        posteriors: Floats = likelihoods / likelihoods.sum(axis=1, keepdims=True)
        return posteriors

    def supervectors(self, events: Floats) -> Floats:
        """(events, frames, 39) to (events, Gaussians × 39): how far MAP adaptation moves each mean."""
        return np.stack([self._shifts(cepstra.astype(np.float32)) for cepstra in events])

    def _shifts(self, cepstra: Floats) -> Floats:
        posteriors = self.posteriors(cepstra)
        counts = posteriors.sum(axis=0)[:, None]
        shifts: Floats = (posteriors.T @ cepstra - counts * self.means) / (counts + RELEVANCE)
        return shifts.ravel()


@dataclass(frozen=True)
class Templates(Part):
    """The supervectors of false alarms."""

    supervectors: Floats

    def distances(self, supervectors: Floats) -> Floats:
        """From each supervector to its nearest template; infinite if there is none."""
        nearest: Floats = squared_distances(supervectors, self.supervectors).min(axis=1, initial=np.inf)
        return np.sqrt(nearest)


@dataclass(frozen=True)
class Cascade:
    background: Background
    ordinary: Machine
    templates: Templates

    def margins(self, windows: Array) -> Floats:
        """The distance to the nearest template, of each window that the one-class SVM finds abnormal.

        A window of zeros was digital silence.
        """
        supervectors = self.background.supervectors(windows)
        abnormal = (self.ordinary.decide(supervectors)[:, 0] < 0) & windows.any(axis=(1, 2))
        return np.where(abnormal, self.templates.distances(supervectors), -np.inf)


class Model:
    def __init__(self, folder: Path) -> None:
        self._cascade = Cascade(Background.load(folder), Machine.load(folder), Templates.load(folder))
        self._threshold = Threshold.load(folder)

    def score(self, vectors: Array) -> dict[Kind, list[float]]:
        return {"fall": self._threshold.scores(self._cascade.margins(vectors))}
