"""One wearer's vectors to scores. Falls go on even if daily actions fail."""

from functools import partial
from pathlib import Path

from homehark_classify.actions import ActionClassifier
from homehark_classify.activity import ActivityClassifier
from homehark_classify.activity.model import Model
from homehark_shared.config.household import Wearer
from homehark_shared.guarded import Guarded
from homehark_shared.messages import activity
from homehark_shared.messages.wearer import WearerScores, WearerVectors


class WearerClassifier:
    def __init__(self, wearer: Wearer, household: Path, model: Model | None = None) -> None:
        self._activities = {
            placement: Guarded(
                f"scoring the {placement}'s motion",
                partial(ActivityClassifier, placement, household, model=model),
            )
            for placement in (sensor.placement for sensor in wearer.sensors)
            if placement in activity.PLACEMENTS
        }
        self._actions = Guarded("scoring actions", partial(ActionClassifier, wearer.id, household))

    def push(self, vectors: WearerVectors) -> WearerScores:
        scores = WearerScores(stamp=vectors.stamp, placement=vectors.placement, faults=list(vectors.faults))
        if steps := vectors.activity:
            scores.activity = self._activities[vectors.placement].call(
                lambda part: part.push(steps), scores.faults
            )
        if actions := vectors.actions:
            scores.actions = self._actions.call(lambda part: part.push(actions), scores.faults)
        return scores
