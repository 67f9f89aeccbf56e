"""Which room an event belongs to."""

from collections import deque
from collections.abc import Sequence

from homehark_notify.incidents.incident import ClipOrder, Evidence, Incident
from homehark_shared.config.household import Room
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import FRAME_S

CLIP_S = 10.0
CLIP_LEAD_S = 2.0
"""A room's clip starts this long before the frame that was detected."""

HEARD_BY_S = 2.7
"""By this long after a sound, every room's first frame of it has come: each has its own beat and delay."""
GATHER_S = 1.8
"""How long a room that had the sound about as loud gets to detect it too."""
RIVAL_DB = 6.0
CLEAR_DB = 15.0
"""A sound this far above the floor can place a wearer's fall."""


class Rooms:
    def __init__(self, rooms: Sequence[Room]) -> None:
        self._rooms = {room.id: room for room in rooms}
        self._sounds: dict[str, deque[tuple[float, float]]] = {room.id: deque(maxlen=120) for room in rooms}

    def note_sound(self, room: str, start_s: float, above_floor_db: float) -> None:
        self._sounds[room].append((start_s, above_floor_db))

    def is_nursery(self, room: str | None) -> bool:
        return room in self._rooms and self._rooms[room].is_nursery

    def level_db(self, room: str, start_s: float, end_s: float) -> float:
        """How far a room's sound rose above its floor at about that time; 0 if it stayed quiet."""
        sounds = self._sounds.get(room, ())
        return max((db for at_s, db in sounds if start_s - FRAME_S - 1 <= at_s <= end_s + 1), default=0.0)

    def loudest_at(self, moment_s: float) -> str | None:
        db, room = max(
            ((self.level_db(one, moment_s, moment_s), one) for one in self._rooms), default=(0, "")
        )
        return room if db >= CLEAR_DB else None

    def gathered(self, incident: Incident, kind: Kind, now_s: float) -> bool:
        """Whether every other room that might claim the incident has had its chance."""
        others = [
            room.id
            for room in self._rooms.values()
            if kind in room.listen_for and room.id not in incident.heard
        ]
        if not others or now_s - incident.moved_s >= GATHER_S:
            return True

        def is_rival(room: str) -> bool:
            level_db = self.level_db(room, incident.start_s, now_s)
            outranks = incident.room in incident.muted_in or (
                kind == "cry" and self.is_nursery(room) and not self.is_nursery(incident.room)
            )
            return level_db > (0 if outranks else incident.heard[incident.room or ""] - RIVAL_DB)

        return not incident.late and now_s - incident.start_s >= HEARD_BY_S and not any(map(is_rival, others))

    def claim(self, incident: Incident, evidence: Evidence) -> None:
        """Add a room's evidence. Height above its own floor decides, so a microphone's gain does not.

        A room that mutes the sound yields to any that does not: a playing TV makes its own room loud.
        """
        room, heard = evidence.source, incident.heard
        first = room not in heard
        if first and evidence.muted:
            incident.muted_in[room] = evidence.muted
        elif not evidence.muted:
            incident.muted_in.pop(room, None)
        heard[room] = round(max(heard.get(room, 0.0), evidence.above_floor_db), 1)

        def rank(one: str) -> tuple[bool, bool, float]:
            return one not in incident.muted_in, incident.kind == "cry" and self.is_nursery(one), heard[one]

        if max(heard, key=rank) == room and (first or incident.room != room):
            incident.clip_orders.pop(incident.room or "", None)
            incident.room = room
            order_clip(incident, evidence)


def order_clip(incident: Incident, evidence: Evidence) -> None:
    ready_s = evidence.start_s - CLIP_LEAD_S + CLIP_S + 1
    incident.clip_orders[evidence.source] = ClipOrder(evidence.boot, evidence.clip_s, ready_s)
