"""What is still to be told: calls to Home Assistant, and events for the broker."""

import secrets
from collections.abc import Iterator
from typing import Any

import msgspec

from homehark_notify.storage.database import Database

EVENT_LIFE_S = 3600.0


class Call(msgspec.Struct, frozen=True):
    """A Home Assistant action. It is tried until it succeeds or expires, so it arrives at least once."""

    action: str
    data: dict[str, Any]
    expires_s: float

    @property
    def lane(self) -> str:
        """Calls in one lane keep their order. One that keeps failing holds up no other lane."""
        speaker = self.data.get("media_player_entity_id") or self.data.get("entity_id")
        return f"{self.action} on {speaker}" if speaker else self.action


class Event(msgspec.Struct, frozen=True):
    """Published at most once, so no restart fires an automation again. Retained state covers a lost one."""

    devices: list[str]
    payload: dict[str, Any]
    expires_s: float


class Outbox:
    def __init__(self, database: Database) -> None:
        self.calls = database.table("outbox", Call, prefix="call/")
        self._events = database.table("outbox", Event, prefix="event/")
        self._count = 0

    def call(self, call: Call, now_s: float) -> None:
        """Repeats of a push that is still waiting do not pile up."""
        if not any((waiting.action, waiting.data) == (call.action, call.data) for waiting in self.calls):
            self.calls.put(self._key("call", now_s), call)

    def event(self, devices: list[str], payload: dict[str, Any], now_s: float) -> None:
        self._events.put(self._key("event", now_s), Event(devices, payload, now_s + EVENT_LIFE_S))

    def take_events(self) -> Iterator[Event]:
        for key, event in list(self._events.rows.items()):
            self._events.delete(key)
            yield event

    def expire(self, now_s: float) -> None:
        for table in (self.calls, self._events):
            for key in [key for key, row in table.rows.items() if row.expires_s < now_s]:
                table.delete(key)

    def _key(self, kind: str, now_s: float) -> str:
        self._count += 1
        return f"{kind}/{now_s:014.3f}-{self._count % 10**6:06d}-{secrets.token_hex(2)}"
