"""Sound detectors: one module per method, each with a `Model` built from its folder."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from homehark_classify.sound import network
from homehark_classify.store import locate
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import Answer, Question, SoundScores, SoundVectors

MATTERS = 0.1
"""No sensitivity makes a detection of a lower score, so it needs no embedding."""


class Detector(Protocol):
    def score(self, vectors: Array) -> dict[Kind, list[float]]:
        """One frame's vectors to a score per window, for each kind that the method knows."""


class SoundClassifier:
    """Scores each frame alone. Only the network is loaded up front."""

    def __init__(self, household: Path | None = None) -> None:
        self._household = household
        self._network = network.Model(locate("network", household))
        self._models: dict[str, Any] = {}

    def score_all(self, frames: Sequence[SoundVectors]) -> list[SoundScores]:
        """Frames cost less together, and each gets the scores that it would get alone."""
        outputs = self._network.score_and_embed_all([heard.vectors["network"] for heard in frames])
        return [self._scores(heard, *output) for heard, output in zip(frames, outputs, strict=True)]

    def answer(self, question: Question) -> Answer:
        if question.about == "reason":
            reason = self.model("cry_reason").judge(question.data)
            return Answer(id=question.id, ticket=question.ticket, reason=reason)
        centre, radius = self._network.template(question.data, question.about) or (None, 0.0)
        return Answer(
            id=question.id, ticket=question.ticket, model=self._network.id, embedding=centre, radius=radius
        )

    def model(self, name: str) -> Any:
        if name not in self._models:
            self._models[name] = import_module(f"{__name__}.{name}").Model(locate(name, self._household))
        return self._models[name]

    def _scores(
        self, heard: SoundVectors, by_network: dict[Kind, list[float]], embeddings: Floats
    ) -> SoundScores:
        scores: dict[Kind, list[float]] = {}
        for kind, method in heard.detectors.items():
            if method == "network":
                scores[kind] = by_network[kind]
            else:
                detector: Detector = self.model(method)
                scores[kind] = detector.score(heard.vectors[method])[kind]
        matters = any(max(windows) >= MATTERS for windows in scores.values())
        return SoundScores(
            stamp=heard.stamp,
            level_dbfs=heard.level_dbfs,
            floor_dbfs=heard.floor_dbfs,
            detectors=heard.detectors,
            scores=scores,
            model=self._network.id,
            embeddings=embeddings if matters else None,
        )
