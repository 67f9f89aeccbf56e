"""What every signal has in common: identity, acknowledgement, settings and probes."""

import math
from typing import Literal

from msgspec import Struct

Kind = Literal["fall", "cry"]
Health = Literal["ok", "off", "connecting", "failed", "stalled", "silent"]

PROBE_EVERY_S = 10.0
MISSED_S = 2.5 * PROBE_EVERY_S
"""With no probe for this long, a stage counts as silent."""
RESEND_FOR_S = 90.0
MEMORY_S = 120.0
"""The most signal that capture keeps, in memory only, for evidence clips."""
CLIP_REACH_S = 9.0
"""A room's clip starts at most this long before the frame that completes its detection."""


class Message(Struct, kw_only=True, eq=False, tag=True):
    """Anything that travels sealed. The class name is its tag on the wire."""


class Stamp(Struct, frozen=True, kw_only=True):
    """Identifies a frame and everything derived from it. Offline, only `at_s` matters."""

    at_s: float
    """When the frame's first sample was taken, on the capture node's monotonic clock."""
    lead_s: float = 0.0
    """How far `at_s` is known to run ahead of that clock, after samples came faster than real time."""
    source: str = ""
    """The id of a room or a wearer."""
    boot: int = 0
    """Drawn anew each time capture starts."""
    seq: int = 0
    oldest: int = 0
    """The lowest `seq` that capture still holds: nothing before it will come again."""
    sent_s: float = 0.0
    """When this copy left capture, on the same clock as `at_s`."""
    ticket: int = 0
    """Echoes `Settings.ticket`, so that traffic recorded during an earlier run of notify is worthless."""


class Ack(Message):
    """Frames whose outcome notify has stored."""

    boot: int
    ranges: list[tuple[int, int]]
    """Half-open ranges of `seq`."""
    sent_s: float
    """Of the latest frame to get through. One sent before it that stays unacknowledged was lost."""
    crying: list[int] = []
    """Which of the frames that got through since the last acknowledgement may hold a cry."""
    wanted_from_s: float = -math.inf
    """Where the earliest clip starts that notify has yet to fetch; infinite if there is none."""


class Settings(Message):
    """What notify asks of one source; retained."""

    ticket: int
    """Drawn anew each time notify starts."""
    listening: bool
    serial: int
    """Only ever grows, so capture knows an old message that is played to it again."""


class Probe(Message):
    """A source's sign of life, passed on by features and classify through the queues that frames use."""

    stamp: Stamp
    health: Health
    serial: int = 0
    """Of the settings that capture follows."""
    cause: str = ""
    """Why the source is not well, in a user's words."""
    level_dbfs: float | None = None
    floor_dbfs: float | None = None
    backlog_s: float = 0.0
    """How long the oldest unacknowledged frame has waited."""
    resent: int = 0
    dropped: int = 0
    """Frames since capture started that were sent again, and that were given up."""
    drill: bool = False
    """Whether this probe answers a `Drill`."""
    fault: str = ""
    """What a worker that passed it on has to say of itself."""


class Drill(Message):
    """Asks capture for a marked probe, which becomes a marked incident if it gets through."""


class ClipRequest(Message):
    """Asks capture for what it still holds in memory of a stretch of a source's time."""

    id: str
    boot: int
    start_s: float
    end_s: float
