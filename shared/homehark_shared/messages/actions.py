"""A wearer's sensors on their way from aligned signals to an action. Times are on the samples' clock."""

from msgspec import Struct

from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.envelope import Message
from homehark_shared.messages.motion import Placement

PLACEMENTS: tuple[Placement, ...] = ("back", "upper_arm", "forearm", "thigh", "shank", "wrist")
"""Sensors anywhere else say nothing of actions."""

STEP_S = 2.0
"""One answer is given for each step."""
WINDOW_STEPS = 5
"""Features describe this many steps, ending with the latest."""
FEATURES_VERSION = 1
"""Changes whenever stored examples and trained models stop fitting the features."""
UNKNOWN = "unknown"
SHIPPED_ACTIONS = (
    *("eating", "drinking", "brushing_teeth", "housework", "typing", "writing"),
    *("lying", "sitting", "standing", "walking", "stairs", "running", "cycling", "exercising"),
    *("clapping", "catching", "dribbling", "kicking"),
)
"""What the watch and body models know between them. A household adds its own."""

MOVEMENTS = {
    "spine_flexion": ("spine_flexion", "spine_extension"),
    "spine_lateral_flexion": ("spine_bend_right", "spine_bend_left"),
    "spine_rotation": ("spine_turn_left", "spine_turn_right"),
    "shoulder_flexion": ("shoulder_flexion", "shoulder_extension"),
    "shoulder_abduction": ("shoulder_abduction", "shoulder_adduction"),
    "shoulder_rotation": ("shoulder_internal_rotation", "shoulder_external_rotation"),
    "elbow_flexion": ("elbow_flexion", "elbow_extension"),
    "forearm_pronation": ("forearm_pronation", "forearm_supination"),
    "hip_flexion": ("hip_flexion", "hip_extension"),
    "hip_abduction": ("hip_abduction", "hip_adduction"),
    "hip_rotation": ("hip_internal_rotation", "hip_external_rotation"),
    "knee_flexion": ("knee_flexion", "knee_extension"),
    "knee_rotation": ("knee_internal_rotation", "knee_external_rotation"),
}
"""Each of the 13 joint angles, with what it is called when the angle rises and when it falls."""
ANGLES = tuple(MOVEMENTS)

JOINTS: dict[str, tuple[tuple[Placement, ...], tuple[str, ...]]] = {
    "spine": (("back",), ANGLES[0:3]),
    "shoulder": (("back", "upper_arm"), ANGLES[3:6]),
    "elbow": (("upper_arm", "forearm"), ANGLES[6:8]),
    "hip": (("back", "thigh"), ANGLES[8:11]),
    "knee": (("thigh", "shank"), ANGLES[11:13]),
}
"""The sensors that each joint needs, the one nearer the trunk first, and its angles."""


class Step(Struct, frozen=True, kw_only=True, eq=False):
    """What the sensors showed in the `STEP_S` before `end_s`."""

    end_s: float
    missing: list[Placement]
    """The wearer's sensors that were silent."""
    features: dict[str, Floats]
    """Named groups of features. A group is left out when something that it needs is missing."""
    angles_deg: dict[str, Floats]
    """Each known joint angle, evenly sampled over the step. Empty until the wearer has stood still."""
    movements: dict[str, int]
    """The movements that were made, counted by name."""
    watch: Array | None = None
    """(samples, 6): the wrist's acceleration and turn rate, for the watch model."""


class ActionVectors(Message):
    steps: list[Step]


class Verdict(Struct, frozen=True, kw_only=True, eq=False):
    step: Step
    action: str
    """A label, or `UNKNOWN`."""
    confidence: float
    """From 0 to 1, in the likeliest label, even when that is too low to name it."""


class ActionScores(Message):
    verdicts: list[Verdict]


def angles_from(placements: list[Placement]) -> list[str]:
    """The joint angles that these sensors can measure."""
    return [angle for needs, angles in JOINTS.values() if set(needs) <= set(placements) for angle in angles]
