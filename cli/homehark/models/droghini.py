"""`train droghini` and `evaluate droghini`: falls as sounds unlike the ordinary."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from homehark.figures import show
from homehark.options import HOUSEHOLD_MODELS, Models, Out, Report, Seed

Data = Annotated[
    Path, typer.Argument(help="A folder of ordinary sound, a folder per label, or a CSV manifest.")
]
Paper = Annotated[
    bool, typer.Option("--paper", help="Print the paper's three sets instead (labels: fall, object, other).")
]
REPORT = Path("homehark-data/reports/droghini.html")


def train(data: Data, out: Out = HOUSEHOLD_MODELS, report: Report = REPORT, seed: Seed = 0) -> None:
    """Fit Droghini's fall detector on ordinary sound. It needs no fall."""
    from homehark_training.papers import live

    show(live.train("droghini", data, out, report, seed), report)
    typer.echo(f"Model: {out / 'droghini'}")


def evaluate(
    data: Data,
    paper: Paper = False,
    models: Models = HOUSEHOLD_MODELS,
    report: Report = REPORT,
    seed: Seed = 0,
) -> None:
    """Score Droghini's fall detector."""
    from homehark_training.papers import droghini_table, live

    if paper:
        for table in droghini_table.tables(data, seed):
            Console(width=100).print(table)
    else:
        show(live.evaluate("droghini", data, models, report, seed), report)
