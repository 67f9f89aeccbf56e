"""One wearer's motion frames to vectors."""

import logging
from collections.abc import Sequence

from homehark_features.actions import ActionFeatures
from homehark_features.activity import ActivityFeatures
from homehark_shared.messages import activity
from homehark_shared.messages.motion import MotionFrame, Placement
from homehark_shared.messages.wearer import WearerVectors

log = logging.getLogger("homehark.features")


class WearerFeatures:
    def __init__(self, placements: Sequence[Placement]) -> None:
        self._placements = placements
        self._start()

    def push(self, frame: MotionFrame) -> WearerVectors:
        try:
            return WearerVectors(
                stamp=frame.stamp,
                placement=frame.placement,
                activity=self._activity(frame) if frame.placement in activity.PLACEMENTS else None,
                actions=self._actions.push(frame.placement, frame.samples) if frame.samples else None,
            )
        except Exception:
            log.exception("failed on the motion of %s, and starts it afresh", frame.stamp.source)
            self._start()
            return WearerVectors(stamp=frame.stamp, placement=frame.placement, fault="features failed on it")

    def _activity(self, frame: MotionFrame) -> activity.ActivityVectors:
        if frame.placement not in self._activities:
            self._activities[frame.placement] = ActivityFeatures(frame.placement)
        features = self._activities[frame.placement]
        return features.push(frame.samples) if frame.samples else features.flush()

    def _start(self) -> None:
        self._activities: dict[Placement, ActivityFeatures] = {}
        self._actions = ActionFeatures(self._placements)
