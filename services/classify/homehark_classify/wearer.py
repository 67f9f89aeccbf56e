"""One wearer's vectors to scores."""

import logging
from pathlib import Path

from homehark_classify.actions import ActionClassifier
from homehark_classify.activity import ActivityClassifier
from homehark_shared.config.household import Wearer
from homehark_shared.messages import activity
from homehark_shared.messages.wearer import WearerScores, WearerVectors

log = logging.getLogger("homehark.classify")


class WearerClassifier:
    def __init__(self, wearer: Wearer, household: Path) -> None:
        self._wearer = wearer
        self._household = household
        self._start()

    def push(self, vectors: WearerVectors) -> WearerScores:
        try:
            return WearerScores(
                stamp=vectors.stamp,
                placement=vectors.placement,
                fault=vectors.fault,
                activity=self._activities[vectors.placement].push(vectors.activity)
                if vectors.activity
                else None,
                actions=self._actions.push(vectors.actions) if vectors.actions else None,
            )
        except Exception:
            log.exception("failed on the motion of %s, and starts it afresh", self._wearer.id)
            self._start()
            return WearerScores(
                stamp=vectors.stamp, placement=vectors.placement, fault="classify failed on it"
            )

    def _start(self) -> None:
        self._activities = {
            sensor.placement: ActivityClassifier(sensor.placement, self._household)
            for sensor in self._wearer.sensors
            if sensor.placement in activity.PLACEMENTS
        }
        self._actions = ActionClassifier(self._wearer.id, self._household)
