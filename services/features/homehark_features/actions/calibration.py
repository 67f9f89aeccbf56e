"""How each sensor sits on its body segment, learnt whenever the wearer stands still.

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
SAME_POSE = np.cos(np.radians(20))
TRUST_STEPS = 30
"""Standing in another pose for this many steps more than in the known one means that the sensor has moved."""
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

    def push(self, step: int, blocks: Blocks) -> set[Placement]:
        """The sensors whose mounting has just been found or replaced."""
        worn = {placement: block for placement, block in blocks.items() if placement in FACES}
        for placement in worn:
            if step - self._heard.get(placement, step) > FORGET_STEPS:
                self.mountings.pop(placement, None)
            self._heard[placement] = step
        if not all(map(_upright_and_still, worn.values())):
            return set()
        return {
            placement
            for placement, block in worn.items()
            if self._vote(placement, block[:, ACC].mean(axis=0))
        }

    def _vote(self, placement: Placement, up: Floats) -> bool:
        if placement in self.mountings:
            agrees = self.mountings[placement][:, 2] @ up > SAME_POSE * np.linalg.norm(up)
            self._trust[placement] = min(self._trust[placement] + (1 if agrees else -1), TRUST_STEPS)
            if self._trust[placement]:
                return False
        self.mountings[placement], self._trust[placement] = mounting(placement, up), TRUST_STEPS
        return True


def _upright_and_still(block: Floats) -> bool:
    up = block[:, ACC].mean(axis=0)
    return bool(
        abs(up[2]) < MAX_TILT * np.linalg.norm(up)
        and block[:, ACC].var(axis=0).sum() < STILL_JOLT**2
        and block[:, GYRO].var(axis=0).sum() < STILL_TURN**2
    )
