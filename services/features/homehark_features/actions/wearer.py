"""Ties alignment, orientation, calibration, joints and features together for one wearer."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from homehark_features.actions.align import ACC, GYRO, Aligner, Blocks
from homehark_features.actions.calibration import FACES, Calibration
from homehark_features.actions.joints import Joint, Spine
from homehark_features.actions.movements import MovementCounter
from homehark_features.actions.orientation import OrientationFilter
from homehark_features.actions.signals import WINDOW, LowPass, paper_features, sensor_features
from homehark_shared.arrays import Floats
from homehark_shared.messages.actions import (
    JOINTS,
    MOVEMENTS,
    PLACEMENTS,
    STEP_S,
    WINDOW_STEPS,
    ActionVectors,
    Step,
)
from homehark_shared.messages.motion import Placement, Samples

ANGLES_EVERY = 2
"""Joint angles and the watch's signal travel at 25 Hz."""


class _Window:
    """The latest steps of a signal. Until there are enough, those there are repeat."""

    def __init__(self) -> None:
        self._steps: deque[Floats] = deque(maxlen=WINDOW_STEPS)

    def push(self, values: Floats) -> Floats:
        self._steps.append(values)
        return np.resize(np.concatenate(self._steps), (WINDOW, values.shape[1]))


class _Sensor:
    """What is known of a sensor since it was last silent."""

    def __init__(self) -> None:
        self._low_pass, self._raw, self._smooth = LowPass(), _Window(), _Window()

    def features(self, block: Floats, mounting: Floats | None) -> dict[str, Floats]:
        smooth = self._smooth.push(self._low_pass.push(block[:, ACC]))
        groups = sensor_features(self._raw.push(block), smooth)
        if mounting is not None:
            groups["posture"] = smooth.mean(axis=0) @ mounting
        return groups


class _JointHistory:
    """What is known of a joint since its sensors were last silent or calibrated."""

    def __init__(self, name: str) -> None:
        self._joint = Spine() if name == "spine" else Joint(name)
        self._names = JOINTS[name][1]
        self._low_pass, self._window = LowPass(), _Window()
        self._counters: list[MovementCounter] = []

    def extend(self, step: Step, joint: str, segments: list[Floats], *, drifting: bool) -> None:
        """Add the joint's angles, movements and features to the step."""
        if isinstance(self._joint, Spine):
            angles = self._joint.angles_deg(*segments)
        else:
            angles = self._joint.angles_deg(*segments, drifting=drifting)
        smooth = self._low_pass.push(angles)
        self._counters = self._counters or [MovementCounter(first) for first in smooth[0].tolist()]
        step.angles_deg.update(zip(self._names, angles[::ANGLES_EVERY].T.astype(np.float32), strict=True))
        for name, counter, series in zip(self._names, self._counters, smooth.T.tolist(), strict=True):
            made = zip(MOVEMENTS[name], counter.push(series), strict=True)
            step.movements.update((movement, count) for movement, count in made if count)
        if joint != "spine":  # As in the paper, the spine's angles serve only as references.
            counts, durations = np.array([counter.in_window() for counter in self._counters]).reshape(-1, 2).T
            signal = paper_features(self._window.push(smooth).T)
            _add(step, joint, {"counts": counts, "durations": durations, "angles": signal})


class ActionFeatures:
    """Takes each sensor's samples in order, all on one clock. The size of the batches changes nothing."""

    def __init__(self, placements: Sequence[Placement]) -> None:
        self._placements = [placement for placement in PLACEMENTS if placement in placements]
        self._aligner = Aligner(self._placements)
        self._calibration = Calibration()
        self._filters = {placement: OrientationFilter() for placement in FACES}
        self._tracked: set[Placement] = set()
        self._sensors: dict[Placement, _Sensor] = {}
        self._joints: dict[str, _JointHistory] = {}
        self._last = 0

    def push(self, placement: Placement, samples: Samples) -> ActionVectors | None:
        if placement not in self._placements or not len(samples.time_s):
            return None
        return self._vectors(self._aligner.push(placement, samples))

    def flush(self) -> ActionVectors | None:
        """The steps that still wait for a sensor, at the end of a stream."""
        return self._vectors(self._aligner.flush())

    def _vectors(self, aligned: Iterable[tuple[int, Blocks]]) -> ActionVectors | None:
        steps = [self._step(number, blocks) for number, blocks in aligned]
        return ActionVectors(steps=steps) if steps else None

    def _step(self, number: int, blocks: Blocks) -> Step:
        if number != self._last + 1:
            self._sensors, self._joints, self._tracked = {}, {}, set()
        self._last = number
        self._sensors = {placement: self._sensors.get(placement) or _Sensor() for placement in blocks}
        step = Step(
            end_s=(number + 1) * STEP_S,
            missing=[placement for placement in self._placements if placement not in blocks],
            features={},
            angles_deg={},
            movements={},
            watch=_watch(blocks["wrist"]) if "wrist" in blocks else None,
        )
        self._calibration.push(number, blocks)
        mountings = self._calibration.mountings
        for placement, block in blocks.items():
            _add(step, placement, self._sensors[placement].features(block, mountings.get(placement)))
        segments: Blocks = {
            at: attitudes @ mountings[at] for at, attitudes in self._track(blocks).items() if at in mountings
        }
        self._extend_joints(step, segments)
        return step

    def _track(self, blocks: Blocks) -> dict[Placement, Floats]:
        """The attitudes of the body sensors that have a gyroscope."""
        turning = {at: block for at, block in blocks.items() if at in FACES and block[:, GYRO].any()}
        for placement in turning.keys() - self._tracked:
            self._filters[placement].start(turning[placement])
        self._tracked = set(turning)
        return {placement: self._filters[placement].push(block) for placement, block in turning.items()}

    def _extend_joints(self, step: Step, segments: Blocks) -> None:
        anchored = {placement for placement in segments if self._filters[placement].has_north}
        before, self._joints = self._joints, {}
        for joint, (needs, _) in JOINTS.items():
            if segments.keys() >= set(needs):
                kept = None if any(self._filters[one].was_lost for one in needs) else before.get(joint)
                history = self._joints[joint] = kept or _JointHistory(joint)
                history.extend(
                    step, joint, [segments[one] for one in needs], drifting=not anchored >= set(needs)
                )


def _add(step: Step, owner: str, groups: dict[str, Floats]) -> None:
    step.features.update(
        (f"{owner}.{name}", values.astype(np.float32).ravel()) for name, values in groups.items()
    )


def _watch(block: Floats) -> Floats:
    return np.asarray(block[:, : GYRO.stop].reshape(-1, ANGLES_EVERY, 6).mean(axis=1), np.float32)
