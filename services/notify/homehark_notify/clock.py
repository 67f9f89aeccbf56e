"""Notify's steady time: seconds that never jump while it runs, and carry on across its restarts."""

import time
from collections.abc import Callable
from datetime import UTC, datetime

import msgspec

from homehark_notify.storage.database import Database


class _Reading(msgspec.Struct):
    steady_s: float
    wall_s: float


class Clock:
    """Only the length of a downtime is taken from the wall clock, and a negative one counts as none."""

    def __init__(
        self,
        database: Database,
        monotonic: Callable[[], float] = time.monotonic,
        wall: Callable[[], float] = time.time,
    ) -> None:
        self._monotonic, self.wall_s = monotonic, wall
        self._table = database.table("settings", _Reading, prefix="clock")
        last = self._table.rows.get("clock", _Reading(wall(), wall()))
        self.started_s = last.steady_s + max(0.0, wall() - last.wall_s)
        self._base_s = self.started_s - monotonic()

    @property
    def now_s(self) -> float:
        return self._base_s + self._monotonic()

    def local(self, steady_s: float) -> datetime:
        """What the wall clock, as it is set now, makes of a steady time."""
        return datetime.fromtimestamp(self.wall_s() + steady_s - self.now_s, UTC).astimezone()

    def note(self) -> None:
        """Have the next save record where time stands."""
        self._table.put("clock", _Reading(self.now_s, self.wall_s()))
