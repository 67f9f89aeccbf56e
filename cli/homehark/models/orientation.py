"""The orientation filter has nothing to train."""

from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    corpus: Annotated[Path, typer.Argument(help="The corpus, or its `orientation` folder.")],
) -> None:
    """Score the orientation filter and a hinge's angle against optical motion capture."""
    from homehark_training.actions.report import show_orientation

    show_orientation(corpus)
