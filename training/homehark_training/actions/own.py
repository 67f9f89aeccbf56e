"""A wearer's own model, from their examples."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from homehark_classify.actions.classifier import own_model_folder
from homehark_classify.actions.examples import ExampleModel
from homehark_classify.actions.judges import ExampleJudge
from homehark_classify.store import Card, read_card
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import STEP_S, WINDOW_STEPS
from homehark_training.actions.fitting import gather, save
from homehark_training.actions.scoring import Tally
from homehark_training.actions.takes import Take

LEAST_WINDOWS = 2 * WINDOW_STEPS + 1
SPLIT = (
    "Two folds: an action's recordings go to each in turn, and a lone recording is cut in two with a "
    "window's gap. Recordings from one day flatter the scores: another day is harder. `before` is chance."
)


def score(takes: list[Take]) -> Tally:
    tally = Tally()
    folds = _two_folds(takes)
    for known, new in folds, folds[::-1]:
        tally.stream(new, partial(ExampleJudge, ExampleModel(gather(known))))
    return tally


def train(takes: list[Take], household: Path, wearer_id: str) -> tuple[Path, Tally]:
    examples, tally = gather(takes), score(takes)
    folder = own_model_folder(household, wearer_id)
    card = Card(
        summary=f"The actions of {wearer_id}: {', '.join(examples.actions)}.",
        data=[f"{len(takes)} of the household's own recordings"],
        split=SPLIT,
        scores={
            "before": {"macro_f1": round(1 / len(examples.actions), 4)},  # Chance.
            "after": {"macro_f1": round(tally.macro_f1, 4)},
        }
        | tally.for_card(),
        command=f"homehark train actions DATA --wearer {wearer_id}",
    )
    save(examples, folder, card)
    return folder, tally


def f1_of_model(household: Path, wearer_id: str) -> dict[str, float]:
    """Each action's score, from the card of the wearer's model. Empty if there is no usable one."""
    try:
        return dict(read_card(own_model_folder(household, wearer_id)).scores.get("f1", {}))
    except HomeharkError:
        return {}


def _two_folds(takes: list[Take]) -> tuple[list[Take], list[Take]]:
    by_action = defaultdict(list)
    for take in takes:
        by_action[take.label].append(take)
    first, second = [], []
    for action, ones in by_action.items():
        if sum(len(take.windows) for take in ones) < LEAST_WINDOWS:
            least_s = (LEAST_WINDOWS + WINDOW_STEPS - 1) * STEP_S
            raise HomeharkError(f"there is too little of '{action}'; record at least {least_s:.0f} s of it")
        if len(ones) == 1:
            windows = ones[0].windows
            half = (len(windows) - WINDOW_STEPS + 1) // 2
            ones = [replace(ones[0], steps=part, settling=0) for part in (windows[:half], windows[-half:])]
        first += ones[::2]
        second += ones[1::2]
    return first, second
