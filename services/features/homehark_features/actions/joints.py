"""Joint angles from the attitudes of two body segments: the right arm and the left leg, as in the paper.

Standing, every segment has x ahead, y to the left and z up, and every angle is zero. Euler angles would lock
at 90 degrees, where shoulders and hips spend much of the day, so a ball joint is split into a swing of the
limb's long axis and a twist about it.
"""

import numpy as np

from homehark_features.actions import rotations
from homehark_shared.arrays import Floats
from homehark_shared.messages.actions import STEP_S

SIGNS = {"shoulder": (-1, -1, 1), "elbow": (-1, 1), "hip": (-1, 1, -1), "knee": (1, -1)}
"""Make flexion, abduction, internal rotation and pronation positive."""
OVERHEAD = np.radians([120.0, 160.0])
DRIFT_PER_S = np.radians(0.2)
"""The fastest that two gyroscopes are taken to drift apart in heading."""
DRIFT_SETTLES_S = 20.0
FACING_SETTLES_S = 60.0


def hinge_angles(relative: Floats) -> Floats:
    """(n, 3, 3) to (n, 2): the turn about y, then the twist about the limb. Radians."""
    bend = np.arctan2(relative[:, 0, 2], relative[:, 2, 2])
    return np.stack([bend, np.arctan2(relative[:, 1, 0], relative[:, 1, 1])], axis=1)


def ball_angles(relative: Floats) -> Floats:
    """(n, 3, 3) to (n, 3): the swing about y and about x, and the twist. Radians."""
    x, y, z = relative[:, :, 2].T
    lean = np.hypot(x, y) + 1e-12
    per_lean = np.arctan2(lean, z) / lean
    twist = np.arctan2(relative[:, 1, 0] - relative[:, 0, 1], relative[:, 0, 0] + relative[:, 1, 1])
    return np.stack([x * per_lean, -y * per_lean, twist], axis=1)


class Spine:
    """The back against the room. Its rotation is the turn away from where the wearer has lately faced."""

    def __init__(self) -> None:
        self._heading: float | None = None
        self._turned = 0.0

    def angles_deg(self, back: Floats) -> Floats:
        # Seen from the back, so that leaning forward is flexion whichever way the wearer faces.
        angles = -ball_angles(back.transpose(0, 2, 1))
        headings = angles[:, 2].copy()
        turns = np.diff(headings, prepend=headings[0] if self._heading is None else self._heading)
        turns = (turns + np.pi) % (2 * np.pi) - np.pi - self._turned * STEP_S / FACING_SETTLES_S / len(back)
        angles[:, 2] = self._turned + turns.cumsum()
        self._heading, self._turned = headings[-1], angles[-1, 2]
        return np.asarray(np.degrees(angles))


class Joint:
    """Two segments whose sensors each have a heading of their own, taken to agree on the first step."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._offset: float | None = None
        self._quaternion = np.eye(4)[0]

    def angles_deg(self, upper: Floats, lower: Floats, *, drifting: bool) -> Floats:
        offset = self._follow(upper, lower, drifting)
        relative = upper.transpose(0, 2, 1) @ (rotations.about_vertical(offset) @ lower)
        signs = SIGNS[self._name]
        angles = hinge_angles(relative) if len(signs) == 2 else self._through_overhead(relative)
        return np.asarray(np.degrees(angles) * signs)

    def _follow(self, upper: Floats, lower: Floats, drifting: bool) -> float:
        """The lower sensor's heading offset. In the long run, both segments' left-right axes agree."""
        sideways = [segment[:, 0, 1] + 1j * segment[:, 1, 1] for segment in (upper, lower)]
        agreement = np.vdot(sideways[1], sideways[0]) / len(upper)
        if self._offset is None:
            self._offset = float(np.angle(agreement))
        elif drifting:
            pull = abs(agreement) * np.angle(agreement * np.exp(-1j * self._offset)) / DRIFT_SETTLES_S
            self._offset += STEP_S * min(max(pull, -DRIFT_PER_S), DRIFT_PER_S)
        return self._offset

    def _through_overhead(self, relative: Floats) -> Floats:
        """Straight overhead a swing has no direction, so the rotation vector takes over on the way there.

        The two agree for plain flexion and for plain abduction.
        """
        angles = ball_angles(relative)
        low, high = OVERHEAD
        share = np.clip((np.hypot(angles[:, 0], angles[:, 1]) - low) / (high - low), 0, 1)
        if not share.any():
            self._quaternion = np.eye(4)[0]
            return angles
        quaternions = rotations.to_quaternions(relative)
        for quaternion, weight in zip(quaternions, share, strict=True):
            quaternion *= np.copysign(1, quaternion @ self._quaternion if weight else quaternion[0])
            self._quaternion = quaternion
        sine = np.linalg.norm(quaternions[:, 1:], axis=1, keepdims=True) + 1e-12
        vectors = quaternions[:, [2, 1, 3]] * 2 * np.arctan2(sine, quaternions[:, :1]) / sine
        return np.asarray(angles + share[:, None] * (vectors - angles))
