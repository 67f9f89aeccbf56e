"""The corpus's daily-living sets, through the features that a live wearer gets."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from homehark_features.actions import ActionFeatures
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import Step
from homehark_shared.messages.motion import Placement, Samples
from homehark_training.actions.pipeline import describe
from homehark_training.actions.takes import Take
from homehark_training.motion.corpus import Recording, load

DSA_CREDIT = "Daily and Sports Activities (Barshan and Altun); terms not stated in the copy used"
WISDM_CREDIT = "WISDM smartwatch activity (Weiss 2019); terms not stated in the copy used"
WEDA_CREDIT = "WEDA-FALL (Marques); terms not stated in the copy used"
WISDM_NAMES = {"folding_clothes": "housework"} | {
    f"eating_{food}": "eating" for food in ("chips", "pasta", "sandwich", "soup")
}
WEDA_NAMES = {"D01": "walking", "D02": "running", "D03": "stairs", "D10": "clapping"}
DSA_NAMES = {name: name for name in ("sitting", "standing", "walking", "running")} | {
    "stairs_up": "stairs",
    "stairs_down": "stairs",
}

DSA_SIDES: dict[str, dict[str, tuple[Placement, int]]] = {
    "": {"chest": ("back", 2), "left_arm": ("upper_arm", 0), "left_leg": ("thigh", 1)},
    "other_": {"chest": ("back", 2), "right_arm": ("upper_arm", 2), "right_leg": ("thigh", 3)},
}
"""dsa has one unit a limb, so it makes two half bodies. Each unit is given the quarter turns about its long
axis, x, that make it face as ours do. The unit named `left_arm` faces to the right, like our right arm."""
STANDING_S = 4.0
PAUSE_S = 2.0


def _steps_of(sensors: Mapping[Placement, Samples], features: ActionFeatures) -> list[Step]:
    vectors = [*(features.push(*sensor) for sensor in sensors.items()), features.flush()]
    return [step for some in vectors if some for step in some.steps]


def wisdm(corpus: Path) -> list[Take]:
    return [_watch_take(one, WISDM_NAMES.get(one.label, one.label)) for one in load(corpus, "wisdm")]


def weda(corpus: Path) -> list[Take]:
    """The actions that it shares with wisdm: another watch, the other wrist, and some older people."""
    takes = [
        _watch_take(one, WEDA_NAMES[one.detail]) for one in load(corpus, "weda") if one.detail in WEDA_NAMES
    ]
    # Each recording begins with a tap on the watch, and a moment to get going.
    return [Take(take.person, take.label, take.steps[2:]) for take in takes if take.steps[2:]]


def dsa_wrists(corpus: Path) -> list[Take]:
    """The actions that it shares with wisdm, from the units on both wrists."""
    worn = [one for one in load(corpus, "dsa") if one.sensor.endswith("_arm") and one.label in DSA_NAMES]
    return [_watch_take(one, DSA_NAMES[one.label]) for one in worn]


def _watch_take(recording: Recording, label: str) -> Take:
    steps = [step for vectors in describe({"wrist": [recording.samples]}) for step in vectors.steps]
    return Take(recording.subject, label, steps)


def dsa_units(corpus: Path) -> dict[tuple[str, str], dict[str, Samples]]:
    """The five units of each person and activity."""
    units: dict[tuple[str, str], dict[str, Samples]] = defaultdict(dict)
    for recording in load(corpus, "dsa"):
        units[recording.subject, recording.label][recording.sensor] = recording.samples
    return units


def dsa(corpus: Path) -> list[Take]:
    """The other side's feature groups are named `other_`. Each take follows a few seconds of standing."""
    units = dsa_units(corpus)
    takes = []
    for (person, label), doing in units.items():
        if (person, "standing") not in units:
            raise HomeharkError(f"{person} has no standing recording to calibrate from")
        near, far = (_half_body(side, units[person, "standing"], doing) for side in DSA_SIDES.values())
        for step, other in zip(near, far, strict=True):
            step.features.update(
                {f"other_{name}": one for name, one in other.features.items() if "back." not in name}
            )
        takes.append(Take(person, label, near))
    return takes


def _half_body(
    side: dict[str, tuple[Placement, int]], standing: dict[str, Samples], doing: dict[str, Samples]
) -> list[Step]:
    features = ActionFeatures([placement for placement, _ in side.values()])
    _steps_of(
        {at: _worn(standing[unit], turns, 0, STANDING_S) for unit, (at, turns) in side.items()}, features
    )
    start_s = STANDING_S + PAUSE_S
    return _steps_of({at: _worn(doing[unit], turns, start_s) for unit, (at, turns) in side.items()}, features)


def _worn(samples: Samples, quarter_turns: int, start_s: float, seconds: float = np.inf) -> Samples:
    turn = np.linalg.matrix_power(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]), quarter_turns)
    kept = samples.time_s < seconds
    gyro, mag = (None if values is None else values[kept] @ turn for values in (samples.gyro, samples.mag))
    return Samples(time_s=samples.time_s[kept] + start_s, acc=samples.acc[kept] @ turn, gyro=gyro, mag=mag)
