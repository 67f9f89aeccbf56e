"""The infant-cry paper's classifier: features chosen by SFFS, then a one-against-one SVC."""

from itertools import combinations

import numpy as np
from sklearn.svm import SVC

from homehark_classify.sound.svm import Svc
from homehark_features.sound.cry_reason import FEATURE_OF_COLUMN, WIDTHS
from homehark_shared.arrays import Array, Floats
from homehark_training.papers.sffs import Subset, sffs

SELECTION_FOLDS = 3


def fit_svc(vectors: Floats, labels: Array, features: list[str]) -> Svc:
    """Every label counts the same, however rare."""
    columns = np.flatnonzero(np.isin(FEATURE_OF_COLUMN, features))
    rows = vectors[:, columns]
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + 1e-6
    names, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    pairs = list(combinations(range(len(names)), 2))
    fitted = SVC(gamma=1 / len(columns), class_weight=dict(enumerate(counts.mean() / counts)))
    fitted.fit((rows - mean) / scale, codes)
    # libsvm packs a support vector's weights by opponent, and scikit-learn flips a lone pair's sign.
    owner = codes[fitted.support_]
    packed, sign = fitted.dual_coef_, -1 if len(pairs) == 1 else 1
    weights = [
        packed[second - 1] * (owner == first) + packed[first] * (owner == second) for first, second in pairs
    ]
    return Svc(
        support=fitted.support_vectors_.astype(np.float32),
        weights=sign * np.stack(weights, axis=1, dtype=np.float32),
        bias=sign * fitted.intercept_,
        gamma=np.array(fitted.gamma, np.float32),
        columns=columns,
        mean=mean,
        scale=scale,
        labels=names,
    )


def answer(vectors: Floats, labels: Array, features: list[str], unseen: Array) -> Array:
    """The answers for the `unseen` rows, from an SVC fitted on the others."""
    seen = labels[~unseen]
    if len(set(seen)) == 1:
        return np.repeat(seen[:1], unseen.sum())
    return fit_svc(vectors[~unseen], seen, features).predict(vectors[unseen])


def select(vectors: Floats, labels: Array, groups: Array) -> list[str]:
    """The features with the best balanced accuracy on groups left out."""
    folds = np.unique(groups, return_inverse=True)[1] % SELECTION_FOLDS

    def merit(features: Subset) -> float:
        answers = labels.copy()
        for fold in np.unique(folds):
            answers[folds == fold] = answer(vectors, labels, list(features), folds == fold)
        return balanced_accuracy(labels, answers)

    return sffs(list(WIDTHS), merit)


def balanced_accuracy(labels: Array, answers: Array) -> float:
    """The mean of each label's recall. Always giving the commonest answer scores 1 / labels."""
    return float(np.mean([np.mean(answers[labels == label] == label) for label in np.unique(labels)]))
