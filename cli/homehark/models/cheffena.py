"""`train cheffena` and `evaluate cheffena`: falls by a spectrogram and a small network."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from homehark.figures import show
from homehark.options import HOUSEHOLD_MODELS, Models, Out, Report, Seed

Data = Annotated[
    Path, typer.Argument(help="A folder per label (fall, other), or a CSV of path, label and group.")
]
Paper = Annotated[bool, typer.Option("--paper", help="Print the paper's 16 cells instead, from whole clips.")]
REPORT = Path("homehark-data/reports/cheffena.html")


def train(data: Data, out: Out = HOUSEHOLD_MODELS, report: Report = REPORT, seed: Seed = 0) -> None:
    """Fit Cheffena's fall detector."""
    from homehark_training.papers import live

    show(live.train("cheffena", data, out, report, seed), report)
    typer.echo(f"Model: {out / 'cheffena'}")


def evaluate(
    data: Data,
    paper: Paper = False,
    models: Models = HOUSEHOLD_MODELS,
    report: Report = REPORT,
    seed: Seed = 0,
) -> None:
    """Score Cheffena's fall detector in simulated rooms."""
    from homehark_training.papers import cheffena_table, live

    if paper:
        for table in cheffena_table.tables(data, seed):
            Console(width=100).print(table)
    else:
        show(live.evaluate("cheffena", data, models, report, seed), report)
