"""Models of examples on dsa: scored on people left out, and the shipped model for a back or thigh sensor."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from homehark_classify.actions.classifier import BODY_TOO_STRANGE
from homehark_classify.actions.examples import ExampleModel, Examples
from homehark_classify.actions.judges import ExampleJudge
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
        tally.stream(new, partial(ExampleJudge, model, BODY_TOO_STRANGE))
    return tally


def score(dsa: list[Take]) -> dict[str, Tally]:
    takes = _everyday(dsa)
    return {" and ".join(worn): person_left_out(takes, partial(_fit, worn)) for worn in SENSORS}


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
    save(_fit(SENSORS[0], _everyday(dsa)), models / "body", card)
    return scores


def _fit(worn: tuple[str, ...], takes: list[Take]) -> Examples:
    groups = {f"{placement}.{kind}" for placement in worn for kind in ANY_WAY_UP}
    return gather(takes, groups.__contains__, EXAMPLES)


def _everyday(dsa: list[Take]) -> list[Take]:
    """Each take twice, once with each leg as the thigh."""
    labels = {activity: action for action, activities in EVERYDAY.items() for activity in activities}
    takes = []
    for take in dsa:
        if label := labels.get(take.label):
            swapped = [
                structs.replace(
                    step, features={name.removeprefix("other_"): one for name, one in step.features.items()}
                )
                for step in take.steps
            ]
            takes += [replace(take, label=label), replace(take, label=label, steps=swapped)]
    return takes
