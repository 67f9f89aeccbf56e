"""`train infant-cry` and `evaluate infant-cry`: crying by chosen features and an SVC."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.figures import show
from homehark.options import HOUSEHOLD_MODELS, Models, Out, Report, Seed

Data = Annotated[
    Path, typer.Argument(help="A folder per label (cry, other), or a CSV of path, label and group.")
]
Paper = Annotated[
    bool, typer.Option("--paper", help="Cross-validate the paper's four classes instead, on whole clips.")
]
REPORT = Path("homehark-data/reports/infant_cry.html")


def train(data: Data, out: Out = HOUSEHOLD_MODELS, report: Report = REPORT, seed: Seed = 0) -> None:
    """Fit the infant-cry paper's detector of crying."""
    from homehark_training.papers import live

    show(live.train("infant_cry", data, out, report, seed), report)
    typer.echo(f"Model: {out / 'infant_cry'}")


def evaluate(
    data: Data,
    paper: Paper = False,
    models: Models = HOUSEHOLD_MODELS,
    report: Report = REPORT,
    seed: Seed = 0,
) -> None:
    """Score the infant-cry paper's detector in simulated rooms."""
    from homehark_training.papers import cry_reason, live

    if paper:
        show(cry_reason.by_the_paper(data, report, seed), report)
    else:
        show(live.evaluate("infant_cry", data, models, report, seed), report)
