"""The command line's entry point."""

import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from homehark import models
from homehark.commands import analyze, backup, demo, doctor, history, init, record, run, tap
from homehark_shared.errors import HomeharkError

app = typer.Typer(
    help="Falls, baby cries and activity for Home Assistant, with no cloud.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"homehark {version('homehark')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version, and end.")
    ] = False,
) -> None:
    pass


for command in (
    init.init,
    doctor.doctor,
    run.run,
    demo.demo,
    analyze.analyze,
    record.record,
    history.history,
    tap.tap,
    backup.backup,
    backup.restore,
):
    app.command()(command)

for service, summary in run.SERVICES.items():
    app.command(service, help=summary, rich_help_panel="One service at a time")(run.only(service))
app.command(rich_help_panel="One service at a time")(run.dashboard)
app.command(hidden=True)(run.app)

for verb, summary in [("train", "Fit a model."), ("evaluate", "Score a model on data that it has not seen.")]:
    group = typer.Typer(help=summary, no_args_is_help=True)
    app.add_typer(group, name=verb)
    for found in pkgutil.iter_modules(models.__path__):
        if function := getattr(import_module(f"{models.__name__}.{found.name}"), verb, None):
            group.command(found.name.replace("_", "-"))(function)


def main() -> None:
    # The arrays are small, so a pool of BLAS threads only burns CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except HomeharkError as error:
        sys.exit(f"homehark: {error}")
