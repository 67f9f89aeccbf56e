"""Some falls make no sound: hours without a sign of life start a check-in."""

from datetime import time

import msgspec

from homehark_notify.storage.database import Table
from homehark_shared.config import alerts


class Quiet(msgspec.Struct):
    total_s: float = 0.0
    by_day_s: float = 0.0
    """The part since the last night ended."""


class Inactivity:
    """Counts only time in which something could have been noticed, so a dead sensor is not a still person."""

    def __init__(self, limits: alerts.Inactivity, table: Table[Quiet]) -> None:
        self._limits = limits
        self._table = table
        self._quiet = table.rows.get("quiet", Quiet())

    def sign_of_life(self) -> None:
        self._quiet = Quiet()

    def count(self, elapsed_s: float, time_of_day: time) -> float | None:
        """Add quiet time. Returns its length when that has become too long, and starts again."""
        quiet, limits = self._quiet, self._limits
        quiet.total_s += elapsed_s
        quiet.by_day_s = 0.0 if self._is_night(time_of_day) else quiet.by_day_s + elapsed_s
        if quiet.by_day_s < limits.day_h * 3600 and quiet.total_s < limits.night_h * 3600:
            return None
        self.sign_of_life()
        self.note()
        return quiet.total_s

    def note(self) -> None:
        self._table.put("quiet", self._quiet)

    def _is_night(self, now: time) -> bool:
        start, end = self._limits.night_from, self._limits.night_until
        return start <= now < end if start <= end else not end <= now < start
