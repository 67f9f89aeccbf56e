"""The shipped model of postures and ways of getting about, for a sensor on the back or the thigh."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.options import HOUSEHOLD_MODELS, Out
from homehark.replacing import replacing

Corpus = Annotated[Path, typer.Argument(help="The corpus, with the dsa set.")]
TITLE = "A person left out, a step of 2 s at a time"


def train(corpus: Corpus, out: Out = HOUSEHOLD_MODELS) -> None:
    """Rebuild the model of actions for a back or thigh sensor."""
    from homehark_training.actions import body, report, sets

    with replacing(out, "body"):
        report.show_scores(TITLE, body.train(sets.dsa(corpus), out))


def evaluate(corpus: Corpus) -> None:
    """Score the model for a back or thigh sensor on people left out."""
    from homehark_training.actions import body, report, sets

    report.show_scores(TITLE, body.score(sets.dsa(corpus)))
