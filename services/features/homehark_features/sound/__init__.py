"""Sound features: one module per method, each with `extract(samples)`."""

from importlib import import_module

import numpy as np

from homehark_features.sound.network import HOP
from homehark_shared.arrays import Array, Pcm
from homehark_shared.messages.sound import FRAME_EVERY_S, RATE_HZ, Method, Question, SoundFrame, SoundVectors

STEP = int(FRAME_EVERY_S * RATE_HZ)
"""A whole number of the log-mel's hops."""


def extract(method: str, samples: Pcm) -> Array:
    """A method's module gets float32 samples in [-1, 1], and is imported only if some room uses it."""
    vectors: Array = import_module(f"{__name__}.{method}").extract(samples * np.float32(1 / 32768))
    return vectors


class SoundFeatures:
    """Describes each frame as if alone, but reuses the log-mel that it shares with its room's last one."""

    def __init__(self) -> None:
        self._overlaps: dict[str, tuple[bytes, Array]] = {}

    def describe(self, frame: SoundFrame) -> SoundVectors:
        vectors: dict[Method, Array] = {"network": self._log_mel(frame.stamp.source, frame.samples)}
        for method in set(frame.detectors.values()) - {"network"}:
            vectors[method] = extract(method, frame.samples)
        return SoundVectors(
            stamp=frame.stamp,
            level_dbfs=frame.level_dbfs,
            floor_dbfs=frame.floor_dbfs,
            detectors=frame.detectors,
            vectors=vectors,
        )

    def _log_mel(self, source: str, samples: Pcm) -> Array:
        overlap, known = self._overlaps.get(source, (None, samples))
        if overlap == samples[:-STEP].tobytes():
            mel = np.concatenate([known, extract("network", samples[len(known) * HOP :])])
        else:
            mel = extract("network", samples)
        self._overlaps[source] = samples[STEP:].tobytes(), mel[STEP // HOP :]
        return mel


def describe_question(question: Question) -> Question:
    data = extract("cry_reason" if question.about == "reason" else "network", question.data)
    return Question(id=question.id, ticket=question.ticket, about=question.about, data=data)
