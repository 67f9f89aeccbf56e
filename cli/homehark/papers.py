"""`train` and `evaluate` for the papers' four models, which all take the same options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from homehark.figures import show
from homehark.options import HOUSEHOLD_MODELS, Models, Out, Report, Seed
from homehark.replacing import replacing

Name = Literal["cheffena", "droghini", "infant_cry", "cry_reason"]
Command = Callable[..., None]


def commands(name: Name, title: str, *, data: str, paper: str) -> tuple[Command, Command]:
    """`title` names the model in the help, and `data` and `paper` explain those two parameters."""
    data_argument, paper_option = typer.Argument(help=data), typer.Option("--paper", help=paper)
    usual_report = Path(f"homehark-data/reports/{name}.html")

    def train(
        data: Annotated[Path, data_argument],
        out: Out = HOUSEHOLD_MODELS,
        report: Report = usual_report,
        seed: Seed = 0,
    ) -> None:
        from homehark_training.papers import cry_reason, live

        with replacing(out, name):
            if name == "cry_reason":
                show(cry_reason.train(data, out, report, seed), report)
            else:
                show(live.train(name, data, out, report, seed), report)
            typer.echo(f"Model: {out / name}")

    def evaluate(
        data: Annotated[Path, data_argument],
        paper: Annotated[bool, paper_option] = False,
        models: Models = HOUSEHOLD_MODELS,
        report: Report = usual_report,
        seed: Seed = 0,
    ) -> None:
        from homehark_training.papers import cry_reason, live

        if paper:
            _by_the_paper(name, data, report, seed)
        elif name == "cry_reason":
            show(cry_reason.evaluate(data, models, report, seed), report)
        else:
            show(live.evaluate(name, data, models, report, seed), report)

    train.__doc__, evaluate.__doc__ = f"Fit {title}.", f"Score {title}."
    return train, evaluate


def _by_the_paper(name: Name, data: Path, report: Path, seed: int) -> None:
    from rich.console import Console

    from homehark_training.papers import cheffena_table, cry_reason, droghini_table

    if tables := {"cheffena": cheffena_table.tables, "droghini": droghini_table.tables}.get(name):
        Console(width=100).print(*tables(data, seed))
    else:
        show(cry_reason.by_the_paper(data, report, seed), report)
