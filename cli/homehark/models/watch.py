"""The shipped model of daily actions at the wrist."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.options import HOUSEHOLD_MODELS, Out, Seed
from homehark.replacing import replacing

Corpus = Annotated[Path, typer.Argument(help="The corpus, with the wisdm, weda and dsa sets.")]


def train(corpus: Corpus, out: Out = HOUSEHOLD_MODELS, seed: Seed = 0) -> None:
    """Rebuild the watch's model of daily actions. Needs torch."""
    from homehark_training.actions import report, watch

    with replacing(out, "watch"):
        report.show_scores("People left out, a step of 2 s at a time", watch.train(corpus, out, seed))


def evaluate(corpus: Corpus, seed: Seed = 0) -> None:
    """Score the watch's network on people left out, training it for each fold. Needs torch."""
    from homehark_training.actions import report, watch

    scores = watch.score(corpus, seed)
    report.show_actions(f"Each action: {watch.ALONE}", scores[watch.ALONE])
    report.show_scores("People left out, a step of 2 s at a time", scores)
