"""What the offline pipeline finds in a recording."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Event:
    """One line of `homehark analyze`. Times count from the start of the recording."""

    kind: Literal["fall", "cry", "activity", "action"]
    start_s: float
    end_s: float
    confidence: float
    details: dict[str, str] = field(default_factory=dict)
    """An activity's or action's `label`, or a cry's `reason`."""
