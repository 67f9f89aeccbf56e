"""`homehark demo`: the real mesh around a simulated home."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def demo(
    files: Annotated[list[Path] | None, typer.Argument(help="With --play: sound or video files.")] = None,
    play: Annotated[
        bool, typer.Option("--play", help="Play these files instead of synthesised signals.")
    ] = False,
    loop: Annotated[
        bool | None,
        typer.Option("--loop/--once", help="Whether to start over at the end. In a terminal it does."),
    ] = None,
) -> None:
    """Watch a simulated home, with no broker, config or device."""
    from homehark.demo.home import run_demo
    from homehark_shared.service import run_until_stopped

    if play and not files:
        raise typer.BadParameter("--play needs at least one file")
    run_until_stopped(run_demo(files or [], loop=sys.stdout.isatty() if loop is None else loop))
