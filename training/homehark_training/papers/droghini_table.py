"""Droghini's results: a one-class SVM with and without templates, against Popescu and Mahnot's."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from rich.progress import track
from rich.table import Table

from homehark_classify.sound.droghini import Templates
from homehark_classify.sound.svm import squared_distances
from homehark_shared.arrays import Array, Floats
from homehark_training.papers.droghini_sets import Events, members, prepare
from homehark_training.papers.novelty import crossing, fit_background, fit_ordinary, two_in_a_row
from homehark_training.sound.dataset import find_clips

GAUSSIANS = (2, 4, 8, 16, 32)
SVM_GRID = list(product((0.05, 0.2, 0.5), (0.5, 2, 8, 32)))
"""Nu and sharpness."""
POPESCU_FRAMES, POPESCU_WINDOWS = 71, 1000
METHODS = ("Popescu", "OCSVM", "+ templates")
SETS = {1: "1: ordinary sound", 2: "2: objects", 3: "3: both"}
PAPER_GAIN = {"clean": (2.03, 20.76, 7.64), "noisy": (1.72, 8.02, 4.77)}

Trial = tuple[str, str, int, int]
"""A method, a condition, a set, and the fold that chooses the hyperparameters."""


def tables(data: Path, seed: int) -> Iterator[Table]:
    training, conditions = prepare(find_clips(data), seed)
    candidates: dict[Trial, list[Array]] = defaultdict(list)
    for search in (_by_supervectors, _by_popescu):
        for trial, alarms in search(training, conditions, seed):
            candidates[trial].append(alarms)
    falls = np.sum(conditions["clean"].labels == "fall")
    table = Table(
        *("Condition", "Set", *METHODS, "Gain", "Paper's gain"),
        title=f"F1 in %, on {falls} falls and as many other sounds",
        caption="The paper's F1 on clean set 3: 70.76, 82.25 and 89.89. Alarming at every sound scores 66.7",
        box=None,
    )
    for name, events in conditions.items():
        scores = [
            [_tested_f1(candidates, method, name, number, events) for method in METHODS] for number in SETS
        ]
        rows = np.column_stack([scores, np.diff(scores)[:, -1], PAPER_GAIN[name]])
        for title, row in zip([*SETS.values(), "mean"], [*rows, rows.mean(axis=0)], strict=True):
            table.add_row(name, title, *(f"{value:.2f}" for value in row))
    yield table


def f1(falls: Array, alarms: Array) -> float:
    return float(200 * np.sum(falls & alarms) / (falls.sum() + alarms.sum()))


def _trials(events: Events) -> Iterator[tuple[int, int]]:
    return product(SETS, range(events.folds.max() + 1))


def _by_supervectors(
    training: Floats, conditions: dict[str, Events], seed: int
) -> Iterator[tuple[Trial, Array]]:
    for gaussians in track(GAUSSIANS, "Fitting", transient=True):
        background = fit_background(training, gaussians, seed)
        ordinary = background.supervectors(training)
        machines = [fit_ordinary(ordinary, *point) for point in SVM_GRID]
        for name, events in conditions.items():
            vectors = background.supervectors(events.cepstra)
            for machine in machines:
                abnormal = machine.decide(vectors)[:, 0] < 0
                for number, fold in _trials(events):
                    yield ("OCSVM", name, number, fold), abnormal
                    unlike = _unlike_templates(events, vectors, abnormal, number, fold)
                    yield ("+ templates", name, number, fold), abnormal & unlike


def _unlike_templates(events: Events, vectors: Floats, abnormal: Array, number: int, fold: int) -> Array:
    """Templates are the known objects that alarmed, and the known ordinary sounds nearest the fold's own."""
    validation = members(events, number) & (events.folds == fold)
    known = events.folds < 0
    objects = vectors[known & (events.labels == "object") & abnormal & (number != 1)]
    others = vectors[known & (events.labels == "other")]
    nearest = squared_distances(vectors[validation & (events.labels == "other")], others).argmin(axis=1)
    distances = Templates(np.vstack([objects, others[nearest]])).distances(vectors)
    unlike: Array = distances >= crossing(distances[validation], events.labels[validation] == "fall")
    return unlike


def _by_popescu(training: Floats, conditions: dict[str, Events], seed: int) -> Iterator[tuple[Trial, Array]]:
    """A one-class SVM on the MFCCs of half-overlapping 576 ms windows."""
    mean, scale = training.mean(axis=(0, 1)), training.std(axis=(0, 1))

    def windows(cepstra: Floats) -> Floats:
        views = sliding_window_view((cepstra - mean) / scale, POPESCU_FRAMES, axis=1)
        return views[:, :: POPESCU_FRAMES // 2].reshape(-1, POPESCU_FRAMES * len(mean))

    ordinary = np.random.default_rng(seed).permutation(windows(training))[:POPESCU_WINDOWS]
    machines = [fit_ordinary(ordinary, *point) for point in SVM_GRID]
    for name, events in track(conditions.items(), "Fitting the baseline", transient=True):
        tested = events.folds >= 0
        vectors = windows(events.cepstra[tested])
        for machine in machines:
            alarms = tested.copy()
            alarms[tested] = two_in_a_row(machine.decide(vectors).reshape(tested.sum(), -1) < 0)
            for number, fold in _trials(events):
                yield ("Popescu", name, number, fold), alarms


def _tested_f1(
    candidates: dict[Trial, list[Array]], method: str, name: str, number: int, events: Events
) -> float:
    """Each fold in turn picks its best candidate, which is then counted on the other folds."""
    falls = events.labels == "fall"
    truths, answers = [], []
    for fold in range(events.folds.max() + 1):
        validation = members(events, number) & (events.folds == fold)
        tested = members(events, number) & ~validation
        tried = candidates[method, name, number, fold]
        best = tried[np.argmax([f1(falls[validation], alarms[validation]) for alarms in tried])]
        truths.append(falls[tested])
        answers.append(best[tested])
    return f1(np.concatenate(truths), np.concatenate(answers))
