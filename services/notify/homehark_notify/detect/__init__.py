"""Scores to detections: smoothing and thresholds, shared by the mesh and the offline pipeline."""

from dataclasses import dataclass

from homehark_shared.arrays import Floats
from homehark_shared.messages.envelope import Kind

CRY_QUIET_S = 60.0
"""This much quiet ends a cry episode, by default."""
DEFAULT_SENSITIVITY = 50.0
"""On a scale from 0 to 100."""


@dataclass(frozen=True, kw_only=True)
class Detection:
    """A moment of crying or a fall, on the clock of the scores that showed it."""

    kind: Kind
    start_s: float
    end_s: float
    confidence: float
    frame_s: float = 0.0
    """Sound only: where the frame with the best window starts."""
    above_floor_db: float = 0.0
    """Sound only: how far that frame stood above the room's floor."""
    embedding: Floats | None = None
    """Sound only: that window's embedding."""
