"""What notify follows of one wearer: falls, activity and the day's actions."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from homehark_notify.actions import ActionDiary, DiaryState
from homehark_notify.detect import Detection
from homehark_notify.detect.activity import ActivityDetector
from homehark_notify.storage.database import Table
from homehark_shared.config.household import Wearer
from homehark_shared.messages import activity
from homehark_shared.messages.motion import Placement
from homehark_shared.messages.wearer import WearerScores

FRESH_S = 25.0
UP_AFTER_WALKING_S = 5.0
FAULT_SHOWN_S = 60.0


class WearerWatch:
    def __init__(self, wearer: Wearer, examples: Path, diaries: Table[DiaryState]) -> None:
        self._key = f"diary/{wearer.id}"
        self._diaries = diaries
        self.diary = ActionDiary(examples / wearer.id, diaries.rows.get(self._key))
        self.moved_s = float("-inf")
        self._placements = [sensor.placement for sensor in wearer.sensors]
        self._scored_s: dict[Placement, float] = {}
        self.worn: bool | None = None
        """As last known, so that a sensor that went quiet on its charger is not taken for a dead one."""
        self._boot: int | None = None
        self._seq = -1
        self._detectors: dict[str, ActivityDetector] = {}
        self._fresh_s: dict[str, float] = {}
        self._walked_s = (float("-inf"), float("-inf"))
        self._fault = ("", float("-inf"))

    def push(
        self, scores: WearerScores, shift_s: float, now_s: float, local: Callable[[float], datetime]
    ) -> list[Detection]:
        """`shift_s` takes the scores' times to steady time. Returns falls, in the scores' own time."""
        stamp = scores.stamp
        if stamp.boot != self._boot:
            self._boot, self._seq, self._detectors, self._fresh_s = stamp.boot, -1, {}, {}
        overtaken, self._seq = stamp.seq < self._seq, max(stamp.seq, self._seq)
        self._scored_s[scores.placement] = now_s
        if scores.faults:
            self._fault = "; ".join(scores.faults), now_s
        falls = []
        if scores.activity and overtaken:  # Its falls count, but it says nothing of the present.
            falls = ActivityDetector().push(scores.activity)
        elif scores.activity:
            falls = self._detectors.setdefault(scores.placement, ActivityDetector()).push(scores.activity)
            self._fresh_s[scores.placement] = stamp.at_s + shift_s
            self._follow(stamp.at_s + shift_s, shift_s)
        if scores.actions:
            self.diary.push(scores.actions, lambda time_s: local(time_s + shift_s))
        return falls

    def is_up(self, fell_s: float, now_s: float) -> bool:
        """Whether the wearer has walked since the fall and is not known to be down again."""
        best = self._best(now_s)
        start_s, end_s = self._walked_s
        walked = end_s - max(start_s, fell_s + 2) >= UP_AFTER_WALKING_S
        return walked and best is not None and best.activity not in ("lying", "falling", None)

    def activity(self, now_s: float) -> str | None:
        best = self._best(now_s)
        return best.activity if best else None

    def heard_from(self, since_s: float) -> set[Placement]:
        return {placement for placement, scored_s in self._scored_s.items() if scored_s >= since_s}

    def silent(self, since_s: float) -> list[Placement]:
        return [placement for placement in self._placements if placement not in self.heard_from(since_s)]

    def watches_falls(self, since_s: float) -> bool:
        """Whether a sensor that can tell a fall has been heard from, or any sensor if there is none such."""
        able = set(self._placements) & set(activity.PLACEMENTS) or set(self._placements)
        return bool(able & self.heard_from(since_s))

    def fault(self, now_s: float) -> str:
        return self._fault[0] if now_s - self._fault[1] < FAULT_SHOWN_S else ""

    def note(self) -> None:
        self._diaries.put(self._key, self.diary.state)

    def state(self, now_s: float, now: datetime) -> dict[str, Any]:
        best = self._best(now_s)
        summary: dict[str, Any] = msgspec.to_builtins(self.diary.summary(now))
        summary["action_confidence"] = summary.pop("confidence")
        return summary | {
            "action": summary["action"] if self.heard_from(now_s - FRESH_S) else None,
            "activity": self.activity(now_s),
            "activity_confidence": best and round(best.confidence, 1),
            "still_minutes": best and int(best.still_s // 60),
            "worn": best and best.worn,
        }

    def _best(self, now_s: float) -> ActivityDetector | None:
        """The fresh sensor that tells activities best, a worn one before one that was put aside."""
        fresh = [
            self._detectors[placement]
            for placement in activity.PLACEMENTS
            if now_s - self._fresh_s.get(placement, float("-inf")) < FRESH_S
        ]
        return max(fresh, key=lambda detector: detector.worn, default=None)

    def _follow(self, at_s: float, shift_s: float) -> None:
        if best := self._best(at_s):
            self.worn = best.worn
            if best.moved_at_s is not None:
                self.moved_s = max(self.moved_s, best.moved_at_s + shift_s)
            since_s = best.walking_since_s
            if since_s is not None and at_s - (since_s + shift_s) >= UP_AFTER_WALKING_S:
                self._walked_s = since_s + shift_s, at_s
