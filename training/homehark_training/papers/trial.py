"""Whether a model can tell why a baby cries: a permutation test on groups that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from rich.progress import track

from homehark_classify.sound.cry_reason import Trial
from homehark_shared.arrays import Array, Floats
from homehark_training.papers.svc import answer, balanced_accuracy, select

NOT_CRYING = "not crying"
SHUFFLES = 199


@dataclass(frozen=True)
class Outcome:
    labels: Array
    answers: Array
    accuracy: float
    """Balanced over the reasons alone: telling a cry from a tap says nothing of why the baby cries."""
    shuffled: Floats
    """The same figure for each shuffle of the reasons."""

    def trial(self) -> Trial:
        reasons = np.unique(self.labels[self.labels != NOT_CRYING])
        named = self.answers == reasons[:, None]
        return Trial(
            p_value=np.array((1 + np.sum(self.shuffled >= self.accuracy)) / (1 + len(self.shuffled))),
            reasons=reasons,
            precision=(named & (self.answers == self.labels)).sum(axis=1) / np.maximum(named.sum(axis=1), 1),
        )


def cross_validate(vectors: Floats, labels: Array, groups: Array, folds: Array, seed: int) -> Outcome:
    """Each fold is answered by features chosen, and an SVC fitted, on the other folds.

    The SVCs are fitted anew for each shuffle: the folds teach each other, which spreads chance results
    wider than shuffling against fixed answers would show.
    """
    unseen = [folds == fold for fold in np.unique(folds)]
    features = [
        select(vectors[~rows], labels[~rows], groups[~rows])
        for rows in track(unseen, "Choosing features", transient=True)
    ]

    def answers_given(taught: Array) -> Array:
        answers = taught.copy()
        for rows, chosen in zip(unseen, features, strict=True):
            answers[rows] = answer(vectors, taught, chosen, rows)
        return answers

    return against_chance(answers_given, labels, groups, seed)


def against_chance(
    answers_given: Callable[[Array], Array], labels: Array, groups: Array, seed: int
) -> Outcome:
    rng = np.random.default_rng(seed)
    cries = labels != NOT_CRYING
    accuracies = []
    for _ in track(range(SHUFFLES), "Shuffling", transient=True):
        false = labels.copy()
        false[cries] = shuffle(labels[cries], groups[cries], rng)
        accuracies.append(balanced_accuracy(false[cries], answers_given(false)[cries]))
    answers = answers_given(labels)
    return Outcome(labels, answers, balanced_accuracy(labels[cries], answers[cries]), np.array(accuracies))


def shuffle(labels: Array, groups: Array, rng: np.random.Generator) -> Array:
    """Each group gets another's labels, in any order, repeated or cut to fit.

    Shuffling clip by clip would count one parent's ten alike uploads as ten pieces of evidence.
    """
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    shuffled = labels.copy()
    for own, donor in zip(members, rng.permutation(len(members)), strict=True):
        shuffled[own] = np.resize(rng.permutation(labels[members[donor]]), len(own))
    return shuffled
