"""The figures and the HTML page of a trial of cry reasons."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, islice
from pathlib import Path

import jinja2
import numpy as np

from homehark_classify.sound.cry_reason import SIGNIFICANT
from homehark_shared.errors import HomeharkError
from homehark_shared.private import write_private
from homehark_training.papers.svc import balanced_accuracy
from homehark_training.papers.trial import NOT_CRYING, Outcome
from homehark_training.sound.dataset import Clip
from homehark_training.sound.report import Mistake

PER_CONFUSION = 2


def figures(outcome: Outcome) -> dict[str, str]:
    labels, answers, trial = outcome.labels, outcome.answers, outcome.trial()
    lines = {
        str(label): f"found {np.sum((labels == label) & (answers == label))} of {np.sum(labels == label)}; "
        f"wrongly named {np.sum((labels != label) & (answers == label))} times"
        for label in np.unique(labels)
    }
    if NOT_CRYING in labels:
        lines["balanced accuracy, all classes"] = f"{balanced_accuracy(labels, answers):.1%}"
    return lines | {
        "balanced accuracy, reasons": f"{outcome.accuracy:.1%}; shuffled, {outcome.shuffled.mean():.1%}",
        "permutation test": f"p = {trial.p_value:.3f}; beating chance takes {SIGNIFICANT} or less",
        "reasons good enough to show": ", ".join(trial.trusted()) or "none, so the reason is always unknown",
    }


def write_report(path: Path, how: str, clips: Sequence[Clip], outcome: Outcome) -> None:
    judged = list(zip(outcome.labels.tolist(), outcome.answers.tolist(), strict=True))
    wrong = sorted((pair, index) for index, pair in enumerate(judged) if pair[0] != pair[1])
    template = jinja2.Template(Path(__file__).with_suffix(".html").read_text(), autoescape=True)
    page = template.render(
        how=how,
        figures=figures(outcome),
        labels=sorted({label for pair in judged for label in pair}),
        confusion=Counter(judged),
        mistakes=[
            Mistake(clips[index], f"{label} heard as {answer}", confidence=0)
            for _, alike in groupby(wrong, key=lambda error: error[0])
            for (label, answer), index in islice(alike, PER_CONFUSION)
        ],
    )
    try:
        write_private(path, page.encode(), overwrite=True)  # It holds sound.
    except OSError as error:
        raise HomeharkError(f"{path}: {error.strerror}") from error
