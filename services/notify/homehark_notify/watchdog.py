"""Turns lasting problems into one grouped notice, and then one a day."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec

from homehark_notify.storage.database import Table

AGAIN_S = 86400.0
MENDED_S = 120.0
"""A problem that comes back sooner never went away: a flapping microphone is a broken one."""
GROUP_S = 60.0
"""A problem that is due within this time joins the notice, as one fault often shows in several rooms."""


@dataclass(frozen=True)
class Concern:
    text: str
    notice_after_s: float


class Lasting(msgspec.Struct):
    since_s: float
    noticed_s: float | None = None


class Watchdog:
    PREFIX = "problem/"

    def __init__(self, table: Table[Lasting]) -> None:
        self._table = table
        self._seen_s: dict[str, float] = {}

    def review(self, concerns: Mapping[str, Concern], now_s: float) -> list[str]:
        """The lines of a notice, if one is due."""
        current = {self.PREFIX + key: concern for key, concern in concerns.items()}
        self._seen_s |= dict.fromkeys(current, now_s)
        for key in self._table.rows.keys() - current.keys():
            if now_s - self._seen_s.setdefault(key, now_s) > MENDED_S:
                self._table.delete(key)
        for key in current.keys() - self._table.rows.keys():
            self._table.put(key, Lasting(since_s=now_s))

        def due_s(key: str) -> float:
            lasting = self._table.rows[key]
            if lasting.noticed_s is None:
                return lasting.since_s + current[key].notice_after_s
            return lasting.noticed_s + AGAIN_S

        if not any(due_s(key) <= now_s for key in current):
            return []
        told = [key for key in current if due_s(key) <= now_s + GROUP_S or self._table.rows[key].noticed_s]
        for key in told:
            self._table.put(key, Lasting(self._table.rows[key].since_s, noticed_s=now_s))
        return [current[key].text for key in told]
