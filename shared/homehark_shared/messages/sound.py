"""Sound on its way from a microphone to scores."""

from typing import Literal

from homehark_shared.arrays import Array, Floats, Pcm
from homehark_shared.messages.envelope import Kind, Message, Stamp

RATE_HZ = 16_000
FRAME_S = 2.5
"""A frame is long enough to be scored alone, as the windows that start at `WINDOW_STARTS_S`."""
FRAME_EVERY_S = 1.0
WINDOW_S = 2.0
WINDOW_STARTS_S = (0.0, 0.5)

Method = Literal["network", "cheffena", "droghini", "infant_cry"]
"""Each names a module in `homehark_features.sound`, one in `homehark_classify.sound`, and a model."""
About = Literal["reason", "fall", "cry"]
Reason = Literal["hunger", "sleepiness", "pain", "unknown"]


class Heard(Message, kw_only=True):
    """What is known of a frame at every stage."""

    stamp: Stamp
    level_dbfs: float
    """The loudest part of the frame."""
    floor_dbfs: float
    """The room's noise floor at the time."""
    detectors: dict[Kind, Method]
    """What the room listens for, and with which method."""


class SoundFrame(Heard):
    samples: Pcm


class SoundVectors(Heard):
    vectors: dict[Method, Array]
    """Always includes `network`, whose embedding serves templates whichever method detects."""


class SoundScores(Heard):
    scores: dict[Kind, list[float]]
    """One per window, from 0 to 1, scaled so that every method's default threshold is 0.5."""
    model: str
    """Changes whenever embeddings stop being comparable with earlier ones."""
    embeddings: Floats | None = None
    """(windows, size); present when a score is high enough to matter at some sensitivity."""


class Clip(Message):
    """Answers a `ClipRequest`, with silence wherever nothing was held."""

    id: str
    samples: Pcm


class Question(Message):
    """Notify asks about a stored sound: why a baby cries, or how to recognise a false `fall` or `cry`."""

    id: str
    ticket: int
    about: About
    data: Array
    """Samples on the way to features (a clip for `reason`, else one frame); their vectors after it."""


class Answer(Message):
    id: str
    ticket: int
    model: str = ""
    reason: Reason = "unknown"
    embedding: Floats | None = None
    """The template's centre; None if it would mask real falls or cries."""
    radius: float = 0.0
    """An embedding within this Euclidean distance of the centre matches the template."""
