"""From labelled takes to a model of examples, and onto disk."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from homehark_classify.actions.examples import FILE, Examples
from homehark_classify.store import Card, write_card
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import FEATURES_VERSION
from homehark_training.actions.takes import Take

MAX_EXAMPLES = 1200
"""Bounds the time that a live classifier takes to solve again when a sensor drops out."""
MAX_ACTIONS = 100


def gather(takes: Iterable[Take], uses: Callable[[str], bool] = bool, limit: int = MAX_EXAMPLES) -> Examples:
    """An even spread of each action's windows, with the groups of features that every action mostly has."""
    windows: dict[str, list[dict[str, Floats]]] = defaultdict(list)
    for take in takes:
        windows[take.label] += [step.features for step in take.windows]
    if not 2 <= len(windows) <= MAX_ACTIONS:
        raise HomeharkError(
            f"a model tells 2 to {MAX_ACTIONS} actions apart; the examples have {len(windows)}"
        )
    actions = sorted(windows)
    chosen = [_spread(windows[action], limit // len(actions)) for action in actions]
    names = sorted(filter(uses, set.intersection(*map(_usual_groups, chosen))))
    if not names:
        raise HomeharkError("no one sensor was worn for every action; record them all with the same sensors")
    try:
        groups = {name: np.vstack([_column(rows, name) for rows in chosen]) for name in names}
    except ValueError as error:
        raise HomeharkError("the examples' features differ in size, so some of them are damaged") from error
    return Examples(actions, np.repeat(np.arange(len(actions)), list(map(len, chosen))), groups)


def save(examples: Examples, folder: Path, card: Card) -> None:
    """A running classifier never sees half a file, and only the owner can read it."""
    stored = {"version": FEATURES_VERSION, "actions": examples.actions, "labels": examples.labels}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            np.savez_compressed(file, **(stored | examples.groups))  # type: ignore[arg-type]
        Path(file.name).replace(folder / FILE)
        write_card(folder, card)
    except OSError as error:
        raise HomeharkError(f"cannot write in {folder}: {error.strerror}") from error


def _spread(rows: list[dict[str, Floats]], most: int) -> list[dict[str, Floats]]:
    return [rows[index] for index in np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int)]


def _usual_groups(rows: list[dict[str, Floats]]) -> set[str]:
    counts = Counter(name for row in rows for name in row)
    return {name for name, count in counts.items() if 2 * count >= len(rows)}


def _column(rows: list[dict[str, Floats]], name: str) -> Floats:
    usual = np.mean([row[name] for row in rows if name in row], axis=0)
    return np.array([row.get(name, usual) for row in rows], np.float32)
