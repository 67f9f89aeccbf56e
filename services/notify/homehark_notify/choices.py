"""What the household sets from Home Assistant, kept across restarts."""

import msgspec

from homehark_notify.storage.database import Database
from homehark_shared.messages.envelope import Kind


class SourceChoices(msgspec.Struct):
    listening: bool = True
    sensitivity: dict[Kind, float] = {}


class HomeChoices(msgspec.Struct):
    snoozed_until_s: float = 0.0
    cry_breaks_dnd: bool = False


class Choices:
    def __init__(self, database: Database) -> None:
        self._sources = database.table("settings", SourceChoices, prefix="source/")
        self._home = database.table("settings", HomeChoices, prefix="home")

    @property
    def home(self) -> HomeChoices:
        return self._home.rows.setdefault("home", HomeChoices())

    def of(self, source: str) -> SourceChoices:
        return self._sources.rows.setdefault(f"source/{source}", SourceChoices())

    def save(self, source: str | None = None) -> None:
        if source:
            self._sources.put(f"source/{source}", self.of(source))
        else:
            self._home.put("home", self.home)
