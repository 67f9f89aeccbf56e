"""Admits each frame once, places it in time, and acknowledges it. Duplicates and replays end here.

Nothing here needs storing: a new run of notify issues a new ticket, which no recorded message can carry.
"""

import secrets
from dataclasses import dataclass, field

from homehark_shared.messages.envelope import MEMORY_S, Ack, Stamp
from homehark_shared.offset import ClockOffset

ACK_EVERY_S = 3.0
ACK_AFTER_FRAMES = 4
"""More than a room makes in that time: capture is catching up, and sends more for each acknowledgement."""
MAX_AGE_S = 600.0
"""Capture gives up on a frame long before this."""
MAX_BOOTS = 20_000
"""Forgetting a boot would let its messages be replayed, so past this many the ticket changes too."""


@dataclass
class _Boot:
    clock: ClockOffset = field(default_factory=lambda: ClockOffset(window_s=MEMORY_S))
    """It outlasts an outage, so that what sat in a queue meanwhile is not taken for new."""
    sent_s: float = float("-inf")
    through_s: float = float("-inf")
    oldest: int = 0
    seen: set[int] = field(default_factory=set)
    acked_s: float = float("-inf")
    arrived: int = 0
    crying: list[int] = field(default_factory=list)
    """These two count from the last acknowledgement."""


class Receipts:
    def __init__(self) -> None:
        self.ticket = secrets.randbits(62)
        self._boots: dict[tuple[str, int], _Boot] = {}
        self._owed: dict[tuple[str, int], dict[int, float]] = {}

    def shift_s(self, stamp: Stamp, now_s: float) -> float | None:
        """What to add to this stamp's times to get ours; None if it is not of this run or is far too old."""
        if stamp.ticket != self.ticket:
            return None
        if len(self._boots) >= MAX_BOOTS:
            self.ticket, self._boots, self._owed = secrets.randbits(62), {}, {}
            return None
        boot = self._boots.get((stamp.source, stamp.boot)) or _Boot()
        self._boots[stamp.source, stamp.boot] = boot
        if stamp.sent_s > boot.sent_s:  # A replay is never the newest, so it cannot set the clock.
            boot.sent_s = stamp.sent_s
            boot.clock.observe(stamp.sent_s, now_s)
        if now_s - (stamp.sent_s + boot.clock.offset_s) > MAX_AGE_S:
            return None
        return boot.clock.offset_s - stamp.lead_s

    def admit(self, stamp: Stamp, now_s: float, hold_s: float = 0.0, *, crying: bool = False) -> float | None:
        """`shift_s` for a frame seen for the first time, else None.

        Its acknowledgement waits `hold_s`, for a frame whose outcome depends on the frames after it.
        """
        shift_s = self.shift_s(stamp, now_s)
        if shift_s is None:
            return None
        boot = self._boots[stamp.source, stamp.boot]
        boot.through_s = max(boot.through_s, stamp.sent_s)
        boot.arrived += 1
        if crying:
            boot.crying.append(stamp.seq)
        self._owed.setdefault((stamp.source, stamp.boot), {}).setdefault(stamp.seq, now_s + hold_s)
        if stamp.seq < boot.oldest or stamp.seq in boot.seen:
            return None
        boot.seen.add(stamp.seq)
        if stamp.oldest > boot.oldest:
            boot.oldest = stamp.oldest
            boot.seen = {seq for seq in boot.seen if seq >= boot.oldest}
        return shift_s

    def acks(self, now_s: float) -> list[tuple[str, Ack]]:
        """What is due, by source. Call it only after saving."""
        acks = []
        for (source, boot_id), owed in list(self._owed.items()):
            boot = self._boots[source, boot_id]
            if now_s - boot.acked_s < ACK_EVERY_S and boot.arrived < ACK_AFTER_FRAMES:
                continue
            ranges: list[tuple[int, int]] = []
            for seq in sorted(seq for seq, due_s in owed.items() if due_s <= now_s):
                del owed[seq]
                low = ranges.pop()[0] if ranges and ranges[-1][1] == seq else seq
                ranges.append((low, seq + 1))
            acks.append((source, Ack(boot=boot_id, ranges=ranges, sent_s=boot.through_s, crying=boot.crying)))
            boot.acked_s, boot.arrived, boot.crying = now_s, 0, []
            if not owed:
                del self._owed[source, boot_id]
        return acks
