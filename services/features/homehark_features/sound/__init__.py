"""Sound features: one module per method, each with `extract(samples)`."""

from importlib import import_module

import numpy as np

from homehark_shared.arrays import Array, Pcm
from homehark_shared.messages.sound import Method, Question, SoundFrame, SoundVectors


def extract(method: str, samples: Pcm) -> Array:
    """A method's module gets float32 samples in [-1, 1], and is imported only if some room uses it."""
    vectors: Array = import_module(f"{__name__}.{method}").extract(samples * np.float32(1 / 32768))
    return vectors


def describe(frame: SoundFrame) -> SoundVectors:
    methods: set[Method] = {"network", *frame.detectors.values()}
    return SoundVectors(
        stamp=frame.stamp,
        level_dbfs=frame.level_dbfs,
        floor_dbfs=frame.floor_dbfs,
        detectors=frame.detectors,
        vectors={method: extract(method, frame.samples) for method in methods},
    )


def describe_question(question: Question) -> Question:
    data = extract("cry_reason" if question.about == "reason" else "network", question.data)
    return Question(id=question.id, ticket=question.ticket, about=question.about, data=data)
