"""Flexions, extensions and the like: each is one excursion of a joint angle, in one direction."""

from collections import deque
from dataclasses import dataclass

from homehark_features.actions.align import RATE_HZ
from homehark_features.actions.signals import WINDOW

THRESHOLD_DEG = 30.0
HOLD_DEG = 1.0
"""An angle this close to its turning point is being held, which is no part of a movement's duration."""


@dataclass(slots=True)
class _Movement:
    rising: bool
    start: int
    end: int


class MovementCounter:
    """Counts a movement once, when it reaches the threshold. It lasts until the angle stops or turns back."""

    def __init__(self, first_deg: float) -> None:
        self._now = 0
        self._low = self._high = self._reached = first_deg
        self._at_low = self._at_high = 0
        self._latest: _Movement | None = None
        self._recent: deque[_Movement] = deque()

    def push(self, angles_deg: list[float]) -> tuple[int, int]:
        """How many rises and how many falls these samples add."""
        rises = falls = 0
        latest, low, high = self._latest, self._low, self._high
        for now, angle in enumerate(angles_deg, self._now):
            if angle < low + HOLD_DEG:
                low, self._at_low = min(low, angle), now
            if angle > high - HOLD_DEG:
                high, self._at_high = max(high, angle), now
            if latest and (angle - self._reached if latest.rising else self._reached - angle) > HOLD_DEG:
                latest.end, self._reached = now, angle
            elif angle - low >= THRESHOLD_DEG and not (latest and latest.rising):
                latest, high, self._reached = _Movement(True, self._at_low, now), angle, angle
                self._recent.append(latest)
                self._at_high, rises = now, rises + 1
            elif high - angle >= THRESHOLD_DEG and not (latest and not latest.rising):
                latest, low, self._reached = _Movement(False, self._at_high, now), angle, angle
                self._recent.append(latest)
                self._at_low, falls = now, falls + 1
        self._latest, self._low, self._high = latest, low, high
        self._now += len(angles_deg)
        while self._recent and self._recent[0].end < self._now - WINDOW:
            self._recent.popleft()
        return rises, falls

    def in_window(self) -> list[tuple[int, float]]:
        """The paper's two high-level features, for rises and for falls: their number and mean seconds."""
        groups = [
            [min(made.end - made.start, WINDOW) for made in self._recent if made.rising == rising]
            for rising in (True, False)
        ]
        return [(len(lengths), sum(lengths) / max(len(lengths), 1) / RATE_HZ) for lengths in groups]
