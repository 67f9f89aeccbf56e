"""Fitted support vector machines, applied without scikit-learn."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from homehark_classify.sound.fitted import Part
from homehark_shared.arrays import Array, Floats


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """(n, size) and (m, size) to (n, m)."""
    squares: Floats = np.vecdot(rows, rows)[:, None] + np.vecdot(others, others) - 2 * (rows @ others.T)
    return np.maximum(squares, 0)


@dataclass(frozen=True)
class Machine(Part):
    """Decision functions that share the support vectors of one RBF kernel."""

    support: Floats
    weights: Floats
    """(support vectors, functions)"""
    bias: Floats
    gamma: Array

    def decide(self, rows: Floats) -> Floats:
        """(n, size) to (n, functions)."""
        decisions: Floats = np.exp(-self.gamma * squared_distances(rows, self.support)) @ self.weights
        return decisions + self.bias


@dataclass(frozen=True)
class Svc(Machine):
    """A one-against-one classifier on chosen, standardised columns.

    It has a function for each pair of `labels`, in order, which is positive for the first of the pair.
    """

    columns: Array
    mean: Floats
    scale: Floats
    labels: Array

    def margins(self, vectors: Floats) -> Floats:
        return self.decide((vectors[:, self.columns] - self.mean) / self.scale)

    def predict(self, vectors: Floats) -> Array:
        """The label that wins the most pairs, for each vector."""
        pairs: Array = np.array(list(combinations(range(len(self.labels)), 2)))
        winners = np.where(self.margins(vectors) > 0, pairs[:, 0], pairs[:, 1])
        votes = (winners[:, :, None] == np.arange(len(self.labels))).sum(axis=1)
        answers: Array = self.labels[votes.argmax(axis=1)]
        return answers
