"""Activity features to a belief over activities, and impacts to how much they look like a fall."""

from pathlib import Path

import numpy as np

from homehark_classify import store
from homehark_classify.activity.model import NAME, Model, with_evidence
from homehark_classify.activity.network import ForwardFilter
from homehark_shared.arrays import Floats
from homehark_shared.messages.activity import ACTIVITIES, ActivityScores, ActivityVectors


def load(household: Path | None) -> Model:
    return Model.load(store.locate(NAME, household))


class ActivityClassifier:
    """One per sensor, as it carries the network's belief from step to step."""

    def __init__(self, placement: str, household: Path | None = None, *, model: Model | None = None) -> None:
        """Uses the household's model or else the shipped one, unless given one that is already loaded."""
        self._placement = placement
        self._model = model or load(household)
        self._filter = ForwardFilter(self._model.network)

    def push(self, vectors: ActivityVectors) -> ActivityScores:
        belief: Floats = np.empty((0, len(ACTIVITIES)))
        fall: Floats = np.empty(0)
        if len(vectors.time_s):
            logits = self._model.steps.logits(vectors.features, self._placement)
            belief = self._filter.push(with_evidence(logits, vectors.features))
        if len(vectors.impact_s):
            fall = 0.5 + 0.5 * np.tanh(self._model.falls.logits(vectors.impacts, self._placement)[:, 0] / 2)
        return ActivityScores(
            time_s=vectors.time_s,
            belief=belief.astype(np.float32),
            movement=vectors.movement,
            impact_s=vectors.impact_s,
            fall=fall,
        )
