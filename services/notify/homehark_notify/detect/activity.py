"""A wearer's scores to a steady activity, time spent still, whether the sensor is worn, and falls."""

import math

from homehark_notify.detect import Detection
from homehark_shared.messages.activity import ACTIVITIES, STEP_S, ActivityScores

STABLE_S = 0.5
"""How long a lasting activity must lead before it is flagged. Brief ones would be over by then."""
BRIEF = ("jumping", "falling", "getting_up", "getting_down")
SAME_FALL_S = 4.0
"""A body hits the floor more than once: knees, then hip, then shoulder."""
MOVING_M_S2 = 0.25
ALIVE_M_S2 = 0.05
"""Above a sensor's noise on a table; a sleeper who stirs passes it."""
UNWORN_AFTER_S = 1800.0
PAUSE_S = 1.0
"""A walk outlasts a hesitation of this long."""


class ActivityDetector:
    """One per wearer. Falls are reported whatever `worn` says."""

    def __init__(self) -> None:
        self.activity: str | None = None
        """None before the first steady activity, and while the sensor is not worn."""
        self.confidence = 0.0
        self.still_s = 0.0
        """Seconds of signal since the last real movement."""
        self.worn = True
        """False after half an hour without a tremor, unless the wearer fell and has not walked since."""
        self.moved_at_s: float | None = None
        self.walking_since_s: float | None = None
        """When the present walk or run began."""
        self.changes: list[tuple[float, str | None]] = []
        """When each activity that the last push flagged began."""
        self._leader = -1
        self._leader_since_s = 0.0
        self._inert_s = 0.0
        self._walked_at_s = -math.inf
        self._fell_at_s = -math.inf
        self._down = False

    def push(self, scores: ActivityScores) -> list[Detection]:
        """The new falls, one for each."""
        falls = []
        for impact_s, fall in zip(scores.impact_s.tolist(), scores.fall.tolist(), strict=True):
            if fall >= 0.5 and abs(impact_s - self._fell_at_s) > SAME_FALL_S:
                self._fell_at_s, self._down = impact_s, True
                falls.append(
                    Detection(kind="fall", start_s=impact_s - 0.5, end_s=impact_s + 1, confidence=fall)
                )
        self.changes = []
        leaders = scores.belief.argmax(axis=1).tolist()
        steps = scores.time_s.tolist(), leaders, scores.belief.tolist(), scores.movement.tolist()
        for time_s, leader, belief, movement in zip(*steps, strict=True):
            self._feel(time_s, movement)
            self._follow(time_s, leader, belief)
            self._pace(time_s)
        return falls

    def _feel(self, time_s: float, movement: float) -> None:
        if movement > MOVING_M_S2:
            self.moved_at_s, self.still_s = time_s, 0.0
        else:
            self.still_s += STEP_S
        self._inert_s = 0.0 if movement > ALIVE_M_S2 else self._inert_s + STEP_S
        self.worn = self._down or self._inert_s < UNWORN_AFTER_S

    def _follow(self, time_s: float, leader: int, belief: list[float]) -> None:
        if leader != self._leader:
            self._leader, self._leader_since_s = leader, time_s
        activity = self.activity
        if not self.worn:
            activity, self._leader_since_s = None, time_s
        elif ACTIVITIES[leader] in BRIEF or time_s - self._leader_since_s > STABLE_S - STEP_S / 2:
            activity = ACTIVITIES[leader]
        if activity != self.activity:
            self.activity = activity
            self.changes.append((self._leader_since_s, activity))
        self.confidence = belief[ACTIVITIES.index(activity)] if activity else 0.0

    def _pace(self, time_s: float) -> None:
        if time_s - self._walked_at_s > PAUSE_S + STEP_S:
            self.walking_since_s = None
        if self.activity in ("walking", "running"):
            if self.walking_since_s is None:
                self.walking_since_s = time_s
            self._walked_at_s = time_s
            if time_s - max(self.walking_since_s, self._fell_at_s) > SAME_FALL_S:
                self._down = False
