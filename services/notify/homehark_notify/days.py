"""Small summaries of recent days, so that a chart never has to read the incidents."""

from collections import Counter
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from homehark_notify.clock import Clock
from homehark_notify.incidents.incident import Journal
from homehark_notify.storage.database import Database
from homehark_notify.wearer import WearerWatch

DAYS_KEPT = 14

Crying = dict[str, dict[int, int]]
"""Seconds of crying by room and hour."""
Timeline = list[tuple[int, int, str]]
"""From which minute of the day, until which, and the main activity."""


class Days:
    def __init__(
        self, database: Database, clock: Clock, journal: Journal, wearers: Mapping[str, WearerWatch]
    ) -> None:
        self._clock, self._journal, self._wearers = clock, journal, wearers
        self._crying = database.table("days", Crying, prefix="crying/")
        self._timelines = database.table("days", Timeline, prefix="timeline/")
        self._minute = ("", 0)
        self._seen: dict[str, Counter[str]] = {}

    def sample(self, now_s: float) -> None:
        """Call it once a second."""
        now = self._clock.local(now_s)
        day, minute = f"{now:%F}", now.hour * 60 + now.minute
        if (day, minute) != self._minute:
            self._minute, self._seen = (day, minute), {}
        for wearer, watch in self._wearers.items():
            if activity := watch.activity(now_s):
                seen = self._seen.setdefault(wearer, Counter())
                seen[activity] += 1
                spans = self._timelines.rows.setdefault(f"timeline/{wearer}/{day}", [])
                _paint(spans, minute, seen.most_common(1)[0][0])

    def note(self) -> None:
        oldest = f"{self._clock.local(self._clock.now_s) - timedelta(days=DAYS_KEPT - 1):%F}"
        for table in (self._crying, self._timelines):
            for key in [key for key in table.rows if key[-10:] < oldest]:
                table.delete(key)
        for key, spans in self._timelines.rows.items():
            if key.endswith(self._minute[0] or "never"):
                self._timelines.put(key, spans)
        self._tally_crying()

    def summary(self, room: str) -> dict[str, Any]:
        """Crying by day and hour, in one room or all, and each wearer's day so far."""
        self._tally_crying()
        today = self._clock.local(self._clock.now_s).date()
        crying = {}
        for day in (today - timedelta(days=ago) for ago in range(DAYS_KEPT)):
            rooms = self._crying.rows.get(f"crying/{day}", {})
            chosen = [hours for name, hours in rooms.items() if room in ("", name)]
            crying[str(day)] = [sum(hours.get(hour, 0) for hours in chosen) for hour in range(24)]
        timelines = {
            wearer: self._timelines.rows.get(f"timeline/{wearer}/{today}", []) for wearer in self._wearers
        }
        return {"crying_s": crying, "timelines": timelines}

    def _tally_crying(self) -> None:
        """Today's and yesterday's episodes are all in memory, so those two days are simply counted again."""
        today = self._clock.local(self._clock.now_s).date()
        days: dict[str, Crying] = {str(today - timedelta(days=ago)): {} for ago in (0, 1)}
        for episode in self._journal.of("cry"):
            for start_s, end_s in episode.crying if episode.stage in ("crying", "ended") else ():
                while start_s < end_s:
                    at = episode.started_at + timedelta(seconds=round(start_s - episode.start_s))
                    length_s = min(end_s - start_s, 3600 - at.minute * 60 - at.second)
                    hours = days.get(f"{at:%F}", {}).setdefault(episode.room or "", {})
                    hours[at.hour] = hours.get(at.hour, 0) + round(length_s)
                    start_s += length_s
        for day, crying in days.items():
            if crying != self._crying.rows.get(f"crying/{day}", {}):
                self._crying.put(f"crying/{day}", crying)


def _paint(spans: Timeline, minute: int, activity: str) -> None:
    """Make this minute the timeline's last."""
    while spans and spans[-1][1] > minute:
        start, _, earlier = spans.pop()
        if start < minute:
            spans.append((start, minute, earlier))
    start = spans.pop()[0] if spans and spans[-1][1:] == (minute, activity) else minute
    spans.append((start, minute + 1, activity))
