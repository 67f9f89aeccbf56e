"""Models of examples on dsa: scored on people left out, and the shipped model for a back or thigh sensor."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from homehark_classify.actions.examples import ExampleModel, Examples
from homehark_classify.actions.judges import BodyJudge
from homehark_classify.store import Card
from homehark_training.actions.fitting import gather, save
from homehark_training.actions.scoring import Tally
from homehark_training.actions.sets import DSA_CREDIT
from homehark_training.actions.takes import Take

EVERYDAY = {
    "lying": ("lying_back", "lying_side"),
    "sitting": ("sitting",),
    "standing": ("standing", "elevator_still"),
    "walking": ("walking", "treadmill_flat", "treadmill_incline"),
    "stairs": ("stairs_up", "stairs_down"),
    "running": ("running",),
    "cycling": ("cycling_upright", "cycling_reclined"),
    "exercising": ("stepper", "cross_trainer", "rowing", "jumping", "basketball"),
}
"""dsa's `elevator_moving`, a mixture of standing and stepping about, is left out."""
ANY_WAY_UP = ("magnitude", "motion", "slow", "turning", "posture")
"""The groups that do not change with how a sensor is strapped on."""
SENSORS = (("back", "thigh"), ("thigh",), ("back",))
EXAMPLES = 800


def person_left_out(takes: list[Take], fit: Callable[[list[Take]], Examples] = gather) -> Tally:
    """Every step of each person's takes, streamed through a model of the other people."""
    tally = Tally()
    for person in sorted({take.person for take in takes}):
        model = ExampleModel(fit([take for take in takes if take.person != person]))
        new = [take for take in takes if take.person == person]
        tally.stream(new, partial(BodyJudge, model))
    return tally


def score(dsa: list[Take]) -> dict[str, Tally]:
    takes = _everyday(dsa)
    return {
        " and ".join(worn): person_left_out([_wearing(take, worn) for take in takes], _fit)
        for worn in SENSORS
    }


def train(dsa: list[Take], models: Path) -> dict[str, Tally]:
    scores = score(dsa)
    card = Card(
        summary="Postures and ways of getting about, from a sensor on the back, the thigh or both. Six young "
        "adults, whose trunk sensor was on the chest and whose thigh sensors were at the side of the knee.",
        data=[DSA_CREDIT],
        split="Each person left out in turn; each of their 2 s steps is scored, `unknown` as wrong.",
        scores={worn: tally.for_card() for worn, tally in scores.items()},
        command="homehark train body CORPUS --out services/classify/homehark_classify/models",
    )
    save(_fit(_everyday(dsa)), models / "body", card)
    return scores


def _fit(takes: list[Take]) -> Examples:
    groups = {f"{placement}.{kind}" for placement in SENSORS[0] for kind in ANY_WAY_UP}
    return gather(takes, groups.__contains__, EXAMPLES)


def _wearing(take: Take, worn: tuple[str, ...]) -> Take:
    return _regrouped(take, lambda name: name if name.startswith(worn) else "")


def _everyday(dsa: list[Take]) -> list[Take]:
    """Each take twice, once with each leg as the thigh."""
    labels = {activity: action for action, activities in EVERYDAY.items() for activity in activities}
    takes = [replace(take, label=labels[take.label]) for take in dsa if take.label in labels]
    return [
        one for take in takes for one in (take, _regrouped(take, lambda name: name.removeprefix("other_")))
    ]


def _regrouped(take: Take, rename: Callable[[str], str]) -> Take:
    """A later group replaces an earlier one of the same name, and one renamed to nothing is dropped."""
    steps = [
        structs.replace(
            step, features={rename(name): one for name, one in step.features.items() if rename(name)}
        )
        for step in take.steps
    ]
    return replace(take, steps=steps)
