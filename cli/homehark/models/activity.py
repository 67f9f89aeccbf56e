"""Activities and falls from one body-worn sensor."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.options import HOUSEHOLD_MODELS, Out, Seed
from homehark.replacing import replacing

Corpus = Annotated[
    Path, typer.Argument(help="A folder with recordings.csv, segments.csv and a Parquet file for each set.")
]
Folds = Annotated[int, typer.Option(min=2, help="How many groups of people to score in turn.")]


def train(
    data: Corpus,
    out: Out = HOUSEHOLD_MODELS,
    seed: Seed = 0,
    score: Annotated[bool, typer.Option(help="Also evaluate, and put the figures in the card.")] = False,
    folds: Folds = 5,
) -> None:
    """Learn the dynamic Bayesian network, its evidence and the fall detector."""
    from homehark_training.motion import evaluate, train, trials

    material = train.prepare(data, seed)
    scores = evaluate.tables(trials.run(material, folds, seed)) if score else {}
    _show(scores)
    with replacing(out, "activity"):
        print(f"Saved in {train.train(material, out, seed, scores)}.")


def evaluate(data: Corpus, seed: Seed = 0, folds: Folds = 5) -> None:
    """Score falls and activities on people left out of training, and compare the slides' estimators."""
    from homehark_training.motion import evaluate, train, trials

    _show(evaluate.tables(trials.run(train.prepare(data, seed), folds, seed)))


def _show(tables: dict[str, dict[str, dict[str, str]]]) -> None:
    from homehark_training.actions.report import show

    for title, table in tables.items():
        columns = list(dict.fromkeys(column for cells in table.values() for column in cells))
        show(
            title,
            ["", *columns],
            ([row, *(cells.get(one, "") for one in columns)] for row, cells in table.items()),
        )
