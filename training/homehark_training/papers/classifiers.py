"""Cheffena's four classifiers of fall against no fall."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from homehark_classify.sound.cheffena import Perceptron
from homehark_classify.sound.svm import squared_distances
from homehark_shared.arrays import Array, Floats

Judge = Callable[[Floats], Array]
"""Vectors to a mask of the falls among them."""


def nearest_neighbour(vectors: Floats, falls: Array, seed: int) -> Judge:
    return lambda unseen: falls[squared_distances(unseen, vectors).argmin(axis=1)]


def least_squares(vectors: Floats, falls: Array, seed: int) -> Judge:
    """The nearer of the two classes' mean vectors."""
    means = np.stack([vectors[~falls].mean(axis=0), vectors[falls].mean(axis=0)])
    return nearest_neighbour(means, np.array([False, True]), seed)


def linear_svm(vectors: Floats, falls: Array, seed: int) -> Judge:
    mean, scale = _extent(vectors)
    rows = (vectors - mean) / scale
    fitted = SVC(kernel="precomputed", C=10 / np.vecdot(rows, rows).mean()).fit(rows @ rows.T, falls)
    normal = fitted.dual_coef_[0] @ rows[fitted.support_] / scale
    return lambda unseen: (unseen - mean) @ normal + fitted.intercept_[0] > 0


def network(vectors: Floats, falls: Array, seed: int) -> Judge:
    perceptron = fit_perceptron(vectors, falls, seed)
    return lambda unseen: perceptron.margins(unseen) > 0


CLASSIFIERS = {"1-NN": nearest_neighbour, "SVM": linear_svm, "LSM": least_squares, "ANN": network}


def fit_perceptron(
    vectors: Floats, falls: Array, seed: int, steps: int = 100, decay: float = 1
) -> Perceptron:
    """Ten hidden units. One logistic output is the paper's two, which only ever get compared."""
    mean, scale = _extent(vectors)
    fitted = MLPClassifier((10,), "tanh", solver="lbfgs", alpha=decay, max_iter=steps, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted.fit((vectors - mean) / scale, falls)
    hidden = fitted.coefs_[0] / scale
    return Perceptron(
        hidden=hidden.astype(np.float32),
        hidden_bias=fitted.intercepts_[0] - mean @ hidden,
        output=fitted.coefs_[1][:, 0],
        output_bias=fitted.intercepts_[1][0],
    )


def _extent(vectors: Floats) -> tuple[Floats, float]:
    """One scale for all columns, so that it does not matter which basis the vectors are in."""
    return vectors.mean(axis=0), float(np.sqrt(vectors.var(axis=0).mean())) or 1.0
