"""`train network` and `evaluate network`: the default detector of falls and cries."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.figures import show
from homehark.options import HOUSEHOLD_MODELS, Models, Out, Report, Seed
from homehark.replacing import replacing

Data = Annotated[
    Path, typer.Argument(help="A folder per label (fall, cry, other), or a CSV of path, label and group.")
]
REPORT = Path("homehark-data/reports/network.html")


def train(
    data: Data,
    out: Out = HOUSEHOLD_MODELS,
    report: Report = REPORT,
    teacher: Annotated[
        Path | None,
        typer.Option(help="YAMNet's TFLite file. With it, the whole network is trained anew (needs torch)."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="With --teacher: steps for each network.")] = 6000,
    seed: Seed = 0,
) -> None:
    """Fit the default fall and cry detector to your own clips."""
    from homehark_training.sound.network import recipes

    with replacing(out, "network"):
        if teacher:
            show(recipes.from_scratch(data, teacher, steps, out, report, seed), report)
        else:
            show(recipes.adapt(data, out, report, seed), report)
        typer.echo(f"Model: {out / 'network'}")


def evaluate(
    data: Data,
    models: Models = HOUSEHOLD_MODELS,
    report: Report = REPORT,
    robustness: Annotated[bool, typer.Option(help="Also try poor microphones and white noise.")] = False,
    seed: Seed = 0,
) -> None:
    """Score the default fall and cry detector in simulated rooms."""
    from homehark_training.sound.network import scoring

    show(scoring.evaluate(data, models, report, seed, robustness), report)
