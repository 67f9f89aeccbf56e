"""Training and scoring the model of why a baby cries."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import track

from homehark_classify.sound.cry_reason import Familiar
from homehark_classify.sound.svm import Svc
from homehark_classify.store import Card, locate
from homehark_features.sound.cry_reason import extract
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_training.papers.cries import find_cries
from homehark_training.papers.excerpts import loudest
from homehark_training.papers.reason_report import figures, write_report
from homehark_training.papers.record import Seen, save
from homehark_training.papers.svc import fit_svc, select
from homehark_training.papers.trial import NOT_CRYING, Outcome, against_chance, cross_validate
from homehark_training.sound.credits import credit_lines
from homehark_training.sound.dataset import Clip, split

FOLDS = 5
JUDGED_S = 10
SPLIT = f"{FOLDS} folds by group (a baby, or a day), with the features chosen inside each."


def train(data: Path, out: Path, report: Path, seed: int) -> dict[str, str]:
    """The model is written whatever its trial shows, and carries the result with it."""
    clips = find_cries(data, seed)
    vectors, labels, groups = _described(clips)
    outcome = cross_validate(vectors, labels, groups, _folds(clips, seed), seed)
    features = select(vectors, labels, groups)
    card = Card(
        summary=f"Why a baby cries, by an SVC on {', '.join(features)}.",
        data=credit_lines(clips),
        split=SPLIT,
        scores={
            **figures(outcome),
            "before": {"reasons right, %": round(100 * float(outcome.shuffled.mean()), 1)},
            "after": {"reasons right, %": round(100 * outcome.accuracy, 1)},
        },
        command=f"homehark train cry-reason DATA --seed {seed}",
    )
    familiar = Familiar.of(vectors[(labels != NOT_CRYING) & vectors.any(axis=1)])
    parts = [fit_svc(vectors, labels, features), familiar, outcome.trial(), Seen.of(clips)]
    save(out / "cry_reason", parts, card)
    return _reported(report, SPLIT, clips, outcome)


def by_the_paper(data: Path, report: Path, seed: int) -> dict[str, str]:
    clips = find_cries(data, seed)
    return _reported(report, SPLIT, clips, cross_validate(*_described(clips), _folds(clips, seed), seed))


def evaluate(data: Path, models: Path, report: Path, seed: int) -> dict[str, str]:
    """The model in use, on the groups that it was not trained on. This does not change what it may say."""
    folder = locate("cry_reason", models)
    clips = Seen.load(folder).strangers(find_cries(data, seed))
    if len({clip.label for clip in clips} - {NOT_CRYING}) < 2:
        raise HomeharkError("too few cries that the model was not trained on: give others, or use --paper")
    vectors, labels, groups = _described(clips)
    answers = Svc.load(folder).predict(vectors)
    outcome = against_chance(lambda _: answers, labels, groups, seed)
    return _reported(report, "The model in use, on groups that it was not trained on.", clips, outcome)


def _described(clips: Sequence[Clip]) -> tuple[Floats, Array, Array]:
    vectors = [extract(loudest(clip.read(), JUDGED_S)) for clip in track(clips, "Reading", transient=True)]
    labels, groups = np.array([(clip.label, clip.group) for clip in clips]).T
    if not np.any(np.array(vectors)[labels != NOT_CRYING]):
        raise HomeharkError("no crying was heard in any of the clips of cries")
    return np.stack(vectors), labels, groups


def _folds(clips: Sequence[Clip], seed: int) -> Array:
    """Dealt without a look at the reasons, which would favour the true labels over the shuffled ones."""
    return np.array(
        split([replace(clip, label=str(clip.label == NOT_CRYING)) for clip in clips], FOLDS, seed)
    )


def _reported(report: Path, how: str, clips: Sequence[Clip], outcome: Outcome) -> dict[str, str]:
    write_report(report, how, clips, outcome)
    return figures(outcome)
