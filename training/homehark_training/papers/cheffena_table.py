"""Cheffena's tables: four features by four classifiers, on whole clips."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import track
from rich.table import Table

from homehark_features.sound import cheffena
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_training.papers.classifiers import CLASSIFIERS
from homehark_training.papers.excerpts import at_most, exactly
from homehark_training.sound.dataset import find_clips, require, split
from homehark_training.sound.rooms import at_level

CLIP_S = 3.0
FOLDS = 10
MOST_PER_LABEL = 500
"""Matching pursuit takes 0.6 MB a clip."""
FEATURES = {
    "Spectrogram": cheffena.spectrogram,
    "MFCC": cheffena.cepstra,
    "LPC": cheffena.predictors,
    "MP": cheffena.pursued,
}


@dataclass(frozen=True)
class Cell:
    """Percentages, and CPU seconds for one fold."""

    sensitivity: float
    specificity: float
    accuracy: float
    training_s: float
    testing_s: float


PAPER = {
    ("Spectrogram", "1-NN"): Cell(98.49, 93.55, 95.64, 0, 0.112),
    ("Spectrogram", "SVM"): Cell(97.46, 95.46, 96.15, 0.427, 0.026),
    ("Spectrogram", "LSM"): Cell(82.17, 85.71, 84.10, 0.006, 0.001),
    ("Spectrogram", "ANN"): Cell(98.97, 98.49, 98.72, 0.989, 0.038),
    ("MFCC", "1-NN"): Cell(72.78, 93.42, 82.82, 0, 1.491),
    ("MFCC", "SVM"): Cell(71.66, 87.41, 78.97, 0.288, 0.046),
    ("MFCC", "LSM"): Cell(0, 100, 49.74, 0.034, 0.023),
    ("MFCC", "ANN"): Cell(49.26, 90.74, 70.00, 27.40, 0.043),
    ("LPC", "1-NN"): Cell(60.73, 96.21, 78.72, 0, 5.599),
    ("LPC", "SVM"): Cell(61.23, 92.92, 77.44, 0.449, 0.091),
    ("LPC", "LSM"): Cell(0, 100, 51.53, 0.097, 0.083),
    ("LPC", "ANN"): Cell(28.03, 89.88, 60.26, 105.27, 0.098),
    ("MP", "1-NN"): Cell(57.98, 46.22, 51.79, 0, 96.25),
    ("MP", "SVM"): Cell(49.53, 80.88, 64.35, 32.59, 1.75),
    ("MP", "LSM"): Cell(100, 43.39, 73.33, 13.41, 2.35),
    ("MP", "ANN"): Cell(89.74, 96.51, 93.08, 112.17, 2.22),
}


def tables(data: Path, seed: int) -> Iterator[Table]:
    """By the paper's protocol, then without the two shortcuts that it leaves open. Of a corpus, SAFE."""
    clips = find_clips(data)
    clips = [clip for clip in clips if clip.set == "safe"] or clips
    require(clips, ["fall", "other"], FOLDS)
    clips = [
        clip
        for label in ("fall", "other")
        for clip in at_most(MOST_PER_LABEL, [clip for clip in clips if clip.label == label], seed)
    ]
    falls = np.array([clip.label == "fall" for clip in clips])
    groups = min(len({clip.group for clip in clips if clip.label == label}) for label in ("fall", "other"))
    if groups < 2:
        raise HomeharkError("too few groups: to leave one out, fall and other each need clips from two")
    sounds = [exactly(clip.read(), CLIP_S) for clip in track(clips, "Reading", transient=True)]

    at_random = np.random.default_rng(seed).permutation(len(clips)) % FOLDS
    yield _table(f"{len(clips)} clips in {FOLDS} random folds", cells(sounds, falls, at_random, seed))
    by_place = np.array(split(clips, min(groups, FOLDS), seed))
    level = [at_level(sound, -25) for sound in sounds]
    yield _table("Loudness equalised, a location left out", cells(level, falls, by_place, seed))


def cells(sounds: Sequence[Floats], falls: Array, folds: Array, seed: int) -> dict[tuple[str, str], Cell]:
    found = {}
    for feature, describe in track(FEATURES.items(), "Fitting", transient=True):
        rows = np.empty((len(sounds), describe(sounds[0]).size), np.float32)
        for row, sound in zip(rows, sounds, strict=True):
            row[:] = describe(sound).ravel()
        vectors = compact(rows)
        for classifier in CLASSIFIERS:
            found[feature, classifier] = _cell(classifier, vectors, falls, folds, seed)
    return found


def compact(rows: Floats) -> Floats:
    """Rows turned into a basis of their own span, which keeps every distance and inner product.

    It uses no label, and spares the classifiers 147,456 columns of matching pursuit.
    """
    if rows.shape[1] <= len(rows):
        return rows
    variances, axes = np.linalg.eigh((rows @ rows.T).astype(np.float64))
    turned: Floats = (axes * np.sqrt(np.maximum(variances, 0))).astype(np.float32)
    return turned


def _cell(classifier: str, vectors: Floats, falls: Array, folds: Array, seed: int) -> Cell:
    right = np.zeros(len(falls), bool)
    times_s = []
    for fold in np.unique(folds):
        unseen = folds == fold
        began = time.process_time()
        judge = CLASSIFIERS[classifier](vectors[~unseen], falls[~unseen], seed)
        trained = time.process_time()
        right[unseen] = judge(vectors[unseen]) == falls[unseen]
        times_s.append((trained - began, time.process_time() - trained))
    shares = [100 * right[rows].mean() for rows in (falls, ~falls, slice(None))]
    return Cell(*shares, *np.mean(times_s, axis=0))


def _table(title: str, found: dict[tuple[str, str], Cell]) -> Table:
    headings = ["Feature", "By", "Sensitivity", "Specificity", "Accuracy", "Train s", "Test s"]
    table = Table(*headings, title=title, caption="In brackets: the paper's, on its own clips", box=None)
    for names, cell in found.items():
        pairs = zip(vars(cell).values(), vars(PAPER[names]).values(), [1, 1, 1, 3, 4], strict=True)
        table.add_row(*names, *(f"{ours:.{digits}f} ({theirs:.3g})" for ours, theirs, digits in pairs))
    return table
