"""How each sensor sits on its body segment, learnt when the wearer first stands still.

Gravity gives the segment's long axis. That leaves the sensor's place around the limb, which is agreed: it
lies flat on the skin, any way up, with its face (z) where `FACES` says.
"""

import numpy as np

from homehark_features.actions import rotations
from homehark_features.actions.align import ACC, GYRO, Blocks
from homehark_shared.arrays import Floats
from homehark_shared.messages.motion import Placement

BEHIND, RIGHT, AHEAD = np.pi, -np.pi / 2, 0.0
FACES: dict[Placement, float] = {
    "back": BEHIND,
    "upper_arm": RIGHT,
    "forearm": RIGHT,
    "thigh": AHEAD,
    "shank": AHEAD,
}
MAX_TILT = np.sin(np.radians(35))
"""A face that is tipped further than this belongs to someone who sits, lies or bends."""
STILL_TURN = 0.15
STILL_JOLT = 0.4
WALKING_JOLT = (0.8, 10.0)
ARM = {"upper_arm", "forearm"}
SAME_POSE, SAME_ARM_POSE = np.cos(np.radians([45, 135]))
"""People walk with a cup in their hand, so on an arm only a sensor turned end for end is noticed."""
FIRST_TRUST, MOST_TRUST = 5, 15
"""Steps of walking that must contradict a mounting, beyond those that confirm it, before it is forgotten."""
FORGET_STEPS = 150
"""A sensor that was silent for this long has probably been taken off."""


def mounting(placement: Placement, up: Floats) -> Floats:
    """From the segment's axes to the sensor's, given what its accelerometer reads on a standing wearer."""
    return rotations.frame(up, np.eye(3)[2]) @ rotations.about_vertical(-FACES[placement])


class Calibration:
    def __init__(self) -> None:
        self.mountings: dict[Placement, Floats] = {}
        self._trust: dict[Placement, int] = {}
        self._heard: dict[Placement, int] = {}

    def push(self, step: int, blocks: Blocks) -> None:
        worn = {placement: block for placement, block in blocks.items() if placement in FACES}
        for placement in worn:
            if step - self._heard.get(placement, step) > FORGET_STEPS:
                self.mountings.pop(placement, None)
            self._heard[placement] = step
        ups = {placement: block[:, ACC].mean(axis=0) for placement, block in worn.items()}
        if not all(abs(up[2]) < MAX_TILT * np.linalg.norm(up) for up in ups.values()):
            return
        jolts = [_spread(block[:, ACC]) for block in worn.values()]
        if worn.keys() - ARM and all(WALKING_JOLT[0] < one < WALKING_JOLT[1] for one in jolts):
            for placement in ups.keys() & self.mountings.keys():
                self._check(placement, ups[placement])
        new = worn.keys() - self.mountings.keys()
        if (
            not new
            or max(jolts) > STILL_JOLT
            or any(_spread(one[:, GYRO]) > STILL_TURN for one in worn.values())
        ):
            return
        for placement in new:
            self.mountings[placement], self._trust[placement] = (
                mounting(placement, ups[placement]),
                FIRST_TRUST,
            )

    def _check(self, placement: Placement, up: Floats) -> None:
        """Lying on one's side can pass for standing, and a strap can be turned. Walking gives both away."""
        cosine = self.mountings[placement][:, 2] @ up / np.linalg.norm(up)
        agrees = cosine > (SAME_ARM_POSE if placement in ARM else SAME_POSE)
        self._trust[placement] = min(self._trust[placement] + (1 if agrees else -1), MOST_TRUST)
        if not self._trust[placement]:
            del self.mountings[placement]


def _spread(vectors: Floats) -> float:
    return float(np.sqrt(vectors.var(axis=0).sum()))
