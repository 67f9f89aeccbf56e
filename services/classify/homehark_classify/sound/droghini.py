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

    def supervector(self, cepstra: Floats) -> Floats:
        """(frames, 39) to (Gaussians × 39,): how far MAP adaptation moves each mean.

        Shifts are in the Gaussian's standard deviations, times the root of its weight, so that Euclidean
        distance bounds the divergence between two adapted mixtures and c0 does not drown the rest.
        """
        cepstra = cepstra.astype(np.float32)
        posteriors = self.posteriors(cepstra)
        counts = posteriors.sum(axis=0)[:, None]
        shifts = (posteriors.T @ cepstra - counts * self.means) / (counts + RELEVANCE)
        supervector: Floats = (shifts * np.sqrt(self.weights[:, None] / self.variances)).ravel()
        return supervector


@dataclass(frozen=True)
class Templates(Part):
    """The supervectors of false alarms."""

    supervectors: Floats

    def distances(self, supervectors: Floats) -> Floats:
        """From each supervector to its nearest template; infinite if there is none."""
        nearest: Floats = squared_distances(supervectors, self.supervectors).min(axis=1, initial=np.inf)
        return np.sqrt(nearest)


def margins(ordinary: Machine, templates: Templates, supervectors: Floats) -> Floats:
    """The distance to the nearest template of what the one-class SVM finds abnormal."""
    return np.where(ordinary.decide(supervectors)[:, 0] < 0, templates.distances(supervectors), -np.inf)


class Model:
    def __init__(self, folder: Path) -> None:
        self._background = Background.load(folder)
        self._ordinary = Machine.load(folder)
        self._templates = Templates.load(folder)
        self._threshold = Threshold.load(folder)

    def score(self, vectors: Array) -> dict[Kind, list[float]]:
        supervectors = np.stack([self._background.supervector(window) for window in vectors])
        return {"fall": self._threshold.scores(margins(self._ordinary, self._templates, supervectors))}
