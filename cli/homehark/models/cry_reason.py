"""`train cry-reason` and `evaluate cry-reason`: why a baby cries."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.figures import show
from homehark.options import HOUSEHOLD_MODELS, Models, Out, Report, Seed

Data = Annotated[
    Path, typer.Argument(help="A folder per reason (hunger, sleepiness, pain) with one per day, or a CSV.")
]
Paper = Annotated[bool, typer.Option("--paper", help="Cross-validate new models on DATA instead.")]
REPORT = Path("homehark-data/reports/cry_reason.html")


def train(data: Data, out: Out = HOUSEHOLD_MODELS, report: Report = REPORT, seed: Seed = 0) -> None:
    """Fit a model of why a baby cries. It gives reasons only if it beats chance on unseen days."""
    from homehark_training.papers import cry_reason

    show(cry_reason.train(data, out, report, seed), report)
    typer.echo(f"Model: {out / 'cry_reason'}")


def evaluate(
    data: Data,
    paper: Paper = False,
    models: Models = HOUSEHOLD_MODELS,
    report: Report = REPORT,
    seed: Seed = 0,
) -> None:
    """Score the model of why a baby cries against chance."""
    from homehark_training.papers import cry_reason

    if paper:
        show(cry_reason.by_the_paper(data, report, seed), report)
    else:
        show(cry_reason.evaluate(data, models, report, seed), report)
