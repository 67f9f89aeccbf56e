"""One wearer's motion frames to vectors. Falls go on even if daily actions fail."""

from collections.abc import Sequence
from functools import partial

from homehark_features.actions import ActionFeatures
from homehark_features.activity import ActivityFeatures
from homehark_shared.guarded import Guarded
from homehark_shared.messages import activity
from homehark_shared.messages.motion import MotionFrame, Placement
from homehark_shared.messages.wearer import WearerVectors


class WearerFeatures:
    def __init__(self, placements: Sequence[Placement]) -> None:
        self._activities = {
            placement: Guarded(f"describing the {placement}'s motion", partial(ActivityFeatures, placement))
            for placement in placements
            if placement in activity.PLACEMENTS
        }
        self._actions = Guarded("describing actions", partial(ActionFeatures, placements))

    def push(self, frame: MotionFrame) -> WearerVectors:
        vectors = WearerVectors(stamp=frame.stamp, placement=frame.placement)
        samples = frame.samples
        if guarded := self._activities.get(frame.placement):
            vectors.activity = guarded.call(
                lambda part: part.push(samples) if samples else part.flush(), vectors.faults
            )
        if samples:
            vectors.actions = self._actions.call(
                lambda part: part.push(frame.placement, samples), vectors.faults
            )
        return vectors
