"""Recordings at the features' rate with a label on every sample, as training wants them.

Only hapt times its activities. The other sets say what a recording holds, and the rules here find when: those
labels are model-labelled, serve training alone, and are left out wherever a rule is unsure.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation, find_objects, label, uniform_filter1d

from homehark_features.activity.attitude import GRAVITY_M_S2, RATE_HZ, angle, length, unit
from homehark_features.resample import Resampler
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.activity import ACTIVITIES, PLACEMENTS
from homehark_training.motion.corpus import Recording
from homehark_training.motion.intake import settle

UNKNOWN = -1
PLACEMENT_OF = {placement: placement for placement in PLACEMENTS} | {
    "left_arm": "wrist",
    "right_arm": "wrist",
    "left_leg": "pocket",
    "right_leg": "pocket",
}
"""A set's sensor to the nearest placement."""


def _table(text: dict[str, str]) -> dict[str, str]:
    return {code: meaning for meaning, codes in text.items() for code in codes.split()}


SYNONYMS = _table(
    {
        "walking": "walking stairs stairs_up stairs_down treadmill_flat treadmill_incline",
        "running": "running",
        "jumping": "jumping",
        "standing": "standing elevator_still",
        "sitting": "sitting",
        "lying": "lying lying_back lying_side",
        "getting_up": "sit_to_stand lie_to_sit lie_to_stand",
        "getting_down": "stand_to_sit sit_to_lie stand_to_lie",
    }
)
"""The sets' own labels that name one of the activities."""
_DONE_WHILE = _table(
    {
        "sitting": "typing writing drinking eating_chips eating_pasta eating_sandwich eating_soup",
        "standing": "brushing_teeth folding_clothes catching dribbling",
    }
)
_SCRIPTS = _table(
    {
        "walking": "sisfall/D05 sisfall/D06 umafall/GoUpstairs umafall/GoDownstairs weda/D01 weda/D03",
        "running": "weda/D02",
        "jumping": "sisfall/D19 umafall/Hopping weda/D08",
        "standing": "sisfall/D15 sisfall/D16 umafall/Bending umafall/Aplausing umafall/HandsUp "
        "umafall/MakingACall weda/D10 weda/D11",
        "lying": "sisfall/D14",
        "standing getting_down sitting getting_up standing": "sisfall/D07 sisfall/D08 sisfall/D09 "
        "sisfall/D10 umafall/Sitting_GettingUpOnAChair weda/D04",
        "? getting_down lying getting_up sitting": "sisfall/D12 sisfall/D13",
        "standing getting_down lying getting_up ?": "umafall/LyingDown_OnABed",
        "? getting_down sitting": "sisfall/D11 mobifall/SCH mobifall/CSI",
        "sitting getting_up ?": "mobifall/CSO",
    }
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Take:
    set: str
    subject: str
    placement: str
    acc: Floats
    gyro: Floats
    labels: Array
    """(n,) indices into `ACTIVITIES`, or `UNKNOWN`."""
    peak: int
    """The sample of the fall's impact, or of the hardest jolt if there is no fall."""
    fall: bool


def take_of(recording: Recording) -> Take:
    """Raises HomeharkError for a recording that the product would refuse."""
    resampler = Resampler(RATE_HZ, gap_s=np.inf)
    values = np.concatenate(
        [
            run.values
            for part in settle([recording.samples])
            for run in resampler.push(
                part.time_s, np.hstack([part.acc, part.gyro if part.gyro is not None else 0 * part.acc])
            )
        ]
    ).astype(np.float32)
    acc, fall = values[:, :3], recording.label == "fall"
    peak = _impact(recording, acc) if fall else int(length(acc).argmax())
    return Take(
        set=recording.set,
        subject=recording.subject,
        placement=PLACEMENT_OF[recording.sensor],
        acc=acc,
        gyro=values[:, 3:],
        labels=_around_fall(acc, peak, recording.sensor) if fall else _labels(recording, acc),
        peak=peak,
        fall=fall,
    )


def _movement(acc: Floats, span_s: float) -> Floats:
    size = round(span_s * RATE_HZ)
    mean = uniform_filter1d(acc, size, axis=0)
    return np.asarray(np.sqrt(np.maximum(uniform_filter1d(length(acc) ** 2, size) - length(mean) ** 2, 0)))


def change_of_posture(acc: Floats) -> Floats:
    """At each sample, the angle between the attitudes 1.5 s before and after."""
    posture = np.pad(unit(uniform_filter1d(acc, RATE_HZ, axis=0)), ((75, 75), (0, 0)), "edge")
    return angle(posture[:-150], posture[150:])


def _impact(recording: Recording, acc: Floats) -> int:
    """The hardest jolt in the set's own window, or else near the largest change of posture."""
    at = np.arange(len(acc))
    if recording.segments:
        start_s, end_s, _ = recording.segments[0]
        near = (at > (start_s - 0.3) * RATE_HZ) & (at < (end_s + 0.7) * RATE_HZ)
    else:
        turned = change_of_posture(acc)
        near = turned > 0.6 * turned.max()
    return int((uniform_filter1d(length(acc), 3) * near).argmax())


def _around_fall(acc: Floats, peak: int, sensor: str) -> Array:
    labels = np.full(len(acc), UNKNOWN, np.int8)
    labels[max(peak - 25, 0) : peak + 40] = ACTIVITIES.index("falling")
    if sensor == "wrist" or angle(unit(acc[:RATE_HZ].mean(axis=0)), unit(acc[-RATE_HZ:].mean(axis=0))) > 1.1:
        labels[peak + 75 :] = ACTIVITIES.index("lying")
    return labels


def _labels(recording: Recording, acc: Floats) -> Array:
    labels = np.full(len(acc), UNKNOWN, np.int8)
    for start_s, end_s, name in recording.segments:
        if name in SYNONYMS:
            labels[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)] = ACTIVITIES.index(SYNONYMS[name])
    if recording.segments:
        return _between_walks(labels, acc)
    known = SYNONYMS.get(recording.label) or _DONE_WHILE.get(recording.label, "")
    script = _SCRIPTS.get(f"{recording.set}/{recording.detail}", known).split()
    if len(script) > 1:
        return _scripted(script, acc, labels)
    if not script:
        return labels
    if script[0] in ("lying", "sitting", "standing"):
        labels[:] = ACTIVITIES.index(script[0])
        return labels
    movement = _movement(acc, 1.0)
    active = movement > max(0.45, 0.45 * float(np.percentile(movement, 85)))
    if script[0] == "jumping":
        airborne = uniform_filter1d(length(acc), 7) < GRAVITY_M_S2 * (
            0.7 if recording.sensor == "wrist" else 0.45
        )
        active = (
            active
            if airborne.mean() > 0.1 or recording.label == "jumping"
            else binary_dilation(airborne, np.ones(35))
        )
    labels[_movement(acc, 1.5) < 0.3] = ACTIVITIES.index("standing")
    labels[active] = ACTIVITIES.index(script[0])
    return labels


def _between_walks(labels: Array, acc: Floats) -> Array:
    """The untimed stretches between timed walks hold what is otherwise missing: setting off and stopping."""
    walks = np.flatnonzero(labels == ACTIVITIES.index("walking"))
    if len(walks):
        movement, posture = _movement(acc, 1.3), unit(uniform_filter1d(acc, 2 * RATE_HZ, axis=0))
        free = (labels == UNKNOWN) & (angle(posture, unit(acc[walks].mean(axis=0))) < 0.25)
        free[: walks[0]] = free[walks[-1] :] = False
        labels[free & (movement > 1.3)] = ACTIVITIES.index("walking")
        labels[free & (movement < 0.4)] = ACTIVITIES.index("standing")
    return labels


def _scripted(script: list[str], acc: Floats, labels: Array) -> Array:
    """Rests and moves alternate: label them if some threshold finds just as many moves as the script has."""
    movement = _movement(acc, 0.8)
    for threshold in (0.3, 0.45, 0.7, 1.0, 1.5):
        moving = binary_closing(np.pad(movement > threshold, 20, "edge"), np.ones(20))[20:-20]
        moves = [move for (move,) in find_objects(label(moving)[0]) if movement[move].max() > 1.6 * threshold]
        if len(moves) == len(script) // 2 and all(move.stop - move.start < 5.5 * RATE_HZ for move in moves):
            edges = [0, *(edge for move in moves for edge in (move.start, move.stop)), len(acc)]
            for name, start, stop in zip(script, edges, edges[1:], strict=False):
                labels[start:stop] = UNKNOWN if name == "?" else ACTIVITIES.index(name)
            break
    return labels
