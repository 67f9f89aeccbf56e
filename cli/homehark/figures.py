"""What `train` and `evaluate` print of a sound model."""

from pathlib import Path

import typer


def show(figures: dict[str, str], report: Path) -> None:
    width = max(map(len, figures), default=0)
    for name, result in figures.items():
        typer.echo(f"{name:{width}}  {result}")
    typer.echo(f"Report: {report}")
