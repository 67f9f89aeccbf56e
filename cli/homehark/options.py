"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

HOUSEHOLD_MODELS = Path("homehark-data/models")

ConfigPath = Annotated[
    Path, typer.Option("--config", "-c", envvar="HOMEHARK_CONFIG", help="The household's configuration.")
]
DEFAULT_CONFIG = Path("homehark.yaml")

Out = Annotated[Path, typer.Option(help="The models folder to write to.")]
Models = Annotated[Path, typer.Option(help="A folder of models to prefer to the shipped ones.")]
Seed = Annotated[int, typer.Option(help="Seeds every random choice.")]
Report = Annotated[Path, typer.Option(help="The HTML report to write.")]
