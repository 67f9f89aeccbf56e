"""An incident, the evidence that starts one, and the journal that holds them."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import msgspec

from homehark_notify.clock import Clock
from homehark_notify.storage.database import Table
from homehark_shared.messages.sound import Reason

Stage = Literal[
    "gathering", "suspected", "alarm", "acknowledged", "crying", "resolved", "ended", "false_alarm", "muted"
]
"""While `gathering`, other rooms get a moment to be heard. `muted` is by a template or by context."""

LATE_S = 15.0
CURRENT_S = 2 * 86400.0
"""How long a closed incident stays in memory, where it counts in daily totals."""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A detection by one room or wearer, in steady time."""

    source: str
    start_s: float
    end_s: float
    confidence: float
    above_floor_db: float = 0.0
    muted: str = ""
    """Why this sound alone should raise nothing."""
    boot: int = 0
    clip_s: float = 0.0
    """Where its clip starts, on the clock of that boot of capture."""


class ClipOrder(msgspec.Struct):
    boot: int
    start_s: float
    ready_s: float
    """When capture will have heard all of it."""


class Incident(msgspec.Struct, kw_only=True):
    id: str
    kind: Literal["fall", "cry", "inactivity"]
    stage: Stage = "gathering"
    why: str = ""
    """What brought it to this stage."""
    started_at: datetime
    start_s: float
    end_s: float
    confidence: float = 0.0
    room: str | None = None
    wearer: str | None = None
    heard: dict[str, float] = {}
    """Each room that detected it, and how far above its floor, in dB."""
    marks: list[tuple[int, float]] = []
    """The boot and `clip_s` of a fall's evidence, which know a resent frame whatever the clocks did."""
    muted_in: dict[str, str] = {}
    """The rooms that would let it pass, and why."""
    part_of: str | None = None
    """The open fall that this one followed closely."""
    late: bool = False
    drill: bool = False
    only_for: str | None = None
    """The one carer whom a drill is for."""
    moved_s: float
    """When it entered its stage."""
    asked_s: float = 0.0
    due_s: float | None = None
    """Its one timer, whose meaning depends on the stage."""
    rounds: int = 0
    """How often carers have been pushed."""
    told: list[str] = []
    crying: list[tuple[float, float]] = []
    reason: Reason = "unknown"
    taught: bool = False
    label: Literal["", "confirmed", "rejected"] = ""
    true_reason: Reason = "unknown"
    """These two are a user's word."""
    clip_orders: dict[str, ClipOrder] = {}
    clips: list[str] = []
    history: list[tuple[datetime, str]] = []

    @property
    def is_open(self) -> bool:
        return self.stage in ("suspected", "alarm", "acknowledged", "crying")

    @property
    def urgency(self) -> int:
        return {"alarm": 3, "suspected": 2, "acknowledged": 1, "crying": 1, "muted": -1}.get(self.stage, 0)

    @property
    def crying_s(self) -> float:
        return sum(end_s - start_s for start_s, end_s in self.crying)


class Journal:
    """Every change goes through here, so that it is stored and told exactly once."""

    def __init__(
        self, table: Table[Incident], clock: Clock, on_stage: Callable[[Incident, Stage], None]
    ) -> None:
        self._table = table
        self._clock = clock
        self._on_stage = on_stage

    def recall(self, incident_id: str) -> Incident | None:
        """An incident by its id; an old one is brought back from the archive."""
        return self._table.recall(incident_id)

    def of(self, *kinds: str) -> list[Incident]:
        """Current incidents, newest first."""
        return [incident for incident in reversed(self._table.rows.values()) if incident.kind in kinds]

    def open(self, kind: Literal["fall", "cry", "inactivity"], start_s: float) -> Incident:
        now_s = self._clock.now_s
        sortable = f"{datetime.fromtimestamp(now_s, UTC):%Y%m%d-%H%M%S}-{int(now_s % 1 * 256):02x}"
        incident = Incident(
            id=sortable + secrets.token_hex(2),
            kind=kind,
            started_at=self._clock.local(start_s).replace(microsecond=0),
            start_s=start_s,
            end_s=start_s,
            moved_s=now_s,
            late=kind != "inactivity" and now_s - start_s > LATE_S,
        )
        self.save(incident)
        return incident

    def backdate(self, incident: Incident, start_s: float) -> None:
        """After an outage, the start of a cry can arrive after its middle."""
        incident.start_s, incident.started_at = start_s, self._clock.local(start_s).replace(microsecond=0)
        incident.late |= self._clock.now_s - start_s > LATE_S

    def save(self, incident: Incident) -> None:
        self._table.put(incident.id, incident)

    def note(self, incident: Incident, text: str) -> None:
        incident.history.append((self._clock.local(self._clock.now_s).replace(microsecond=0), text))
        del incident.history[20:-80]  # An alarm that nobody answers for days keeps its start and its end.
        self.save(incident)

    def move(self, incident: Incident, stage: Stage, why: str, due_s: float | None = None) -> None:
        before, incident.stage = incident.stage, stage
        incident.why, incident.due_s, incident.moved_s = why, due_s, self._clock.now_s
        self.note(incident, why)
        self._on_stage(incident, before)

    def archive_old(self) -> None:
        for incident in self._table:
            closed = not incident.is_open and incident.stage != "gathering"
            if (
                closed
                and self._clock.now_s - incident.moved_s > CURRENT_S
                and incident.id not in self._table.changes
            ):
                self._table.archive(incident.id)
