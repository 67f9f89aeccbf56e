"""Fitting Droghini's stages, none of which but the last needs a fall."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.svm import OneClassSVM

from homehark_classify.sound.droghini import Background
from homehark_classify.sound.svm import Machine, squared_distances
from homehark_shared.arrays import Array, Floats

MOST_FRAMES = 30_000


def fit_background(cepstra: Floats, gaussians: int, seed: int) -> Background:
    """From (events, frames, 39) of ordinary sound."""
    frames = cepstra.reshape(-1, cepstra.shape[-1])
    rows = np.random.default_rng(seed).permutation(len(frames))[:MOST_FRAMES]
    mixture = GaussianMixture(gaussians, covariance_type="diag", reg_covar=1e-2, tol=0.02, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(frames[rows].astype(np.float64))
    parts = mixture.weights_, mixture.means_, mixture.covariances_
    return Background(*(part.astype(np.float32) for part in parts))


def fit_ordinary(vectors: Floats, nu: float, sharpness: float) -> Machine:
    """A one-class SVM: negative for about `nu` of `vectors`. Gamma is `sharpness` over their mean spread."""
    squares = squared_distances(vectors, vectors)
    gamma = np.array(sharpness / max(squares.mean(), 1e-9), np.float32)
    fitted = OneClassSVM(kernel="precomputed", nu=nu).fit(np.exp(-gamma * squares))
    return Machine(vectors[fitted.support_], fitted.dual_coef_.T.astype(np.float32), fitted.intercept_, gamma)


def crossing(distances: Floats, falls: Array) -> float:
    """Where the densities of falls' and other sounds' distances cross, which is where errors are fewest."""
    edges = np.unique(distances)
    gaps = [np.mean(distances[~falls] <= edge) - np.mean(distances[falls] <= edge) for edge in edges]
    best = int(np.argmax(gaps))
    return float(edges[best : best + 2].mean())


def two_in_a_row(abnormal: Array) -> Array:
    """Popescu and Mahnot's rule: (events, windows) to a mask of the falls."""
    falls: Array = np.any(abnormal[:, 1:] & abnormal[:, :-1], axis=1)
    return falls
