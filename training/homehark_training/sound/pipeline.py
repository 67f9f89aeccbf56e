"""The mesh's four cores in a row, with no broker between them."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

from homehark_capture.gate import STEP, Gate, Opened
from homehark_classify.sound import SoundClassifier
from homehark_features.sound import SoundFeatures, describe_question
from homehark_notify.detect import CRY_QUIET_S, Detection
from homehark_notify.detect.sound import CRY_FRAMES, SoundDetector
from homehark_shared.arrays import Pcm
from homehark_shared.messages.envelope import Kind, Stamp
from homehark_shared.messages.sound import FRAME_S, RATE_HZ, Method, Question, SoundFrame, SoundScores
from homehark_training.events import Event

APART_S: dict[Kind, float] = {"fall": 5.0, "cry": CRY_QUIET_S}
"""Detections closer than this are one event."""
REASON_S = 10
FRAMES_AT_ONCE = 32
"""Each stage takes this many in a row, while its code and weights are in the processor's cache."""


def gated_frames(chunks: Iterable[Pcm], detectors: Mapping[Kind, Method]) -> Iterator[SoundFrame]:
    """What capture would publish of a fresh stream."""

    def opened() -> Iterator[Opened]:
        gate = Gate()
        for chunk in chunks:
            yield from gate.push(chunk)
        yield from gate.flush()

    for seq, frame in enumerate(opened()):
        yield SoundFrame(
            stamp=Stamp(at_s=frame.start / RATE_HZ, seq=seq),
            level_dbfs=frame.level_dbfs,
            floor_dbfs=frame.floor_dbfs,
            detectors=dict(detectors),
            samples=frame.samples,
        )


@dataclass
class _Episode:
    kind: Kind
    start_s: float
    end_s: float
    confidence: float
    sound: list[Pcm] = field(default_factory=list)
    """Its first seconds, one by one."""

    def add(self, detection: Detection) -> None:
        self.end_s = max(self.end_s, detection.end_s)
        self.confidence = max(self.confidence, detection.confidence)


class SoundPipeline:
    def __init__(
        self,
        household: Path | None = None,
        detectors: Mapping[Kind, Method] | None = None,
        sensitivity: Mapping[Kind, float] | None = None,
    ) -> None:
        self._classifier = SoundClassifier(household)
        self._detectors: Mapping[Kind, Method] = detectors or {"fall": "network", "cry": "network"}
        self._sensitivity = sensitivity or {}

    def scores(self, chunks: Iterable[Pcm]) -> list[SoundScores]:
        """What notify would receive."""
        return [scores for _, scores in self._scored(chunks)]

    def events(self, chunks: Iterable[Pcm]) -> Iterator[Event]:
        """A fresh stream's falls and cry episodes, each once it is over."""
        heard_s = 0.0

        def counted() -> Iterator[Pcm]:
            nonlocal heard_s
            for chunk in chunks:
                heard_s += len(chunk) / RATE_HZ
                yield chunk

        detector = SoundDetector()
        episodes: dict[Kind, _Episode] = {}
        latest: deque[SoundFrame] = deque(maxlen=CRY_FRAMES + 1)
        for frame, scores in self._scored(counted()):
            for kind in [
                kind for kind, it in episodes.items() if frame.stamp.at_s - it.end_s > APART_S[kind]
            ]:
                yield self._event(episodes.pop(kind), heard_s)
            latest.append(frame)
            if (cry := episodes.get("cry")) and len(cry.sound) < REASON_S:
                cry.sound.append(frame.samples[-STEP:])
            for found in detector.push(scores, self._sensitivity):
                if found.kind in episodes:
                    episodes[found.kind].add(found)
                else:
                    sound = [it.samples[-STEP:] for it in latest if it.stamp.at_s + FRAME_S > found.start_s]
                    episodes[found.kind] = _Episode(
                        found.kind, found.start_s, found.end_s, found.confidence, sound
                    )
        for episode in sorted(episodes.values(), key=lambda episode: episode.start_s):
            yield self._event(episode, heard_s)

    def _scored(self, chunks: Iterable[Pcm]) -> Iterator[tuple[SoundFrame, SoundScores]]:
        frames, features = gated_frames(chunks, self._detectors), SoundFeatures()
        for first in frames:
            some = [first]
            try:
                some += islice(frames, FRAMES_AT_ONCE - 1)
            finally:  # What came before the damage in a file still counts.
                scores = self._classifier.score_all([features.describe(frame) for frame in some])
                yield from zip(some, scores, strict=True)

    def _event(self, episode: _Episode, heard_s: float) -> Event:
        details: dict[str, str] = {}
        if episode.kind == "cry":
            question = Question(id="", ticket=0, about="reason", data=np.concatenate(episode.sound))
            details["reason"] = self._classifier.answer(describe_question(question)).reason
        return Event(
            kind=episode.kind,
            start_s=min(max(episode.start_s, 0.0), heard_s),
            end_s=min(max(episode.end_s, 0.0), heard_s),
            confidence=episode.confidence,
            details=details,
        )
