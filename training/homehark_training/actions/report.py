"""Scores as tables."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from homehark_training.actions.scoring import Tally


def show(title: str, headings: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    table = Table(*headings, title=Text(title), title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*map(Text, row))  # As Text, a household's label is never read as markup.
    Console(width=120).print(table)


def show_scores(title: str, scores: Mapping[str, Tally]) -> None:
    rows = [
        [
            name,
            f"{one.accuracy:.1%}",
            f"{one.right} of {len(one.done)}",
            f"{one.macro_f1:.3f}",
            f"{one.unknown:.1%}",
        ]
        for name, one in scores.items()
    ]
    show(title, ["", "Accuracy", "Right", "Macro F1", "Unknown"], rows)


def show_actions(title: str, tally: Tally) -> None:
    rows = [[action, *(f"{rate:.3f}" for rate in rates)] for action, rates in tally.rates().items()]
    show(title, ["Action", "Sensitivity", "Specificity", "F1"], rows)


def show_change(before: Mapping[str, float], after: Mapping[str, float]) -> None:
    rows = [
        [action, *(f"{f1[action]:.3f}" if action in f1 else "not known" for f1 in (before, after))]
        for action in sorted({*before, *after})
    ]
    show("F1, each on its own examples", ["Action", "Old model", "New model"], rows)


def show_paper_table(table: Mapping[tuple[str, str], Mapping[str, Tally]]) -> None:
    """The paper's Table 1, then its Tables 2 and 3 and the same for both levels together."""
    names = list(next(iter(table.values())))
    rows = []
    for treatment, tallies in table.items():
        percent = [100 * tally.accuracy for tally in tallies.values()]
        average = f"{np.mean(percent):.1f} ({np.std(percent, ddof=1):.1f})"
        rows.append([*treatment, *(f"{one:.1f}" for one in percent), average])
    title = "Table 1: correctly classified instances (%), two folds"
    show(title, ["Data", "Features", *names, "Average (sd)"], rows)
    for (data, features), tallies in table.items():
        if data == "A" or features == "hlf1 + hlf2 + sbf":
            rates = [tally.rates() for tally in tallies.values()]
            rows = [
                [action, *(f"{rate:.3f}" for one in rates for rate in one[action][:2])] for action in rates[0]
            ]
            headings = [f"{name} {rate}" for name in names for rate in ("TPR", "TNR")]
            show(f"Each action, from {data} with {features}", ["Action", *headings], rows)


def show_orientation(corpus: Path) -> None:
    from homehark_training.actions.optical import errors_deg

    rows = [[name, f"{error:.2f}"] for name, error in errors_deg(corpus).items()]
    show("Against optical motion capture", ["Trial", "RMS error (degrees)"], rows)
