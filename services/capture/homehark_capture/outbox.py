"""Frames that notify has not yet acknowledged: the mesh's one recovery mechanism."""

import secrets
from dataclasses import dataclass

from msgspec.structs import replace

from homehark_shared.messages.envelope import RESEND_FOR_S, Ack, Stamp
from homehark_shared.messages.motion import MotionFrame
from homehark_shared.messages.sound import SoundFrame

Frame = SoundFrame | MotionFrame

RESEND_AFTER_S = 7.0
"""Notify may hold an acknowledgement for 3 s, and sends them every 3 s."""
MAX_FRAMES = 4000
"""Far more than `RESEND_FOR_S` of any real-time source."""


@dataclass
class _Held:
    frame: Frame
    added_s: float
    sent_s: float
    lost: bool = False


class Outbox:
    def __init__(self, source: str) -> None:
        self.boot = secrets.randbits(62)
        self.resent = self.dropped = 0
        self._source = source
        self._ticket = 0
        self._through_s = float("-inf")
        self._seq = 0
        self._held: dict[int, _Held] = {}

    def stamp(self, base: Stamp, seq: int, now_s: float) -> Stamp:
        oldest = next(iter(self._held), self._seq)
        return replace(
            base,
            source=self._source,
            boot=self.boot,
            seq=seq,
            oldest=oldest,
            sent_s=now_s,
            ticket=self._ticket,
        )

    def add(self, frame: Frame, now_s: float) -> Frame:
        """Hold a new frame, and return it ready to send."""
        if len(self._held) >= MAX_FRAMES:
            del self._held[next(iter(self._held))]
            self.dropped += 1
        self._held[self._seq] = _Held(frame, now_s, now_s)
        self._seq += 1
        return self._send(self._seq - 1, now_s)

    def due(self, now_s: float, limit: int) -> list[Frame]:
        """Frames to send again, oldest first.

        Only those that a later one has overtaken, and the oldest as a test of the way: sending more to a
        worker that is merely slow would keep it slow for ever.
        """
        for seq in [seq for seq, held in self._held.items() if now_s - held.added_s > RESEND_FOR_S]:
            del self._held[seq]
            self.dropped += 1
        waiting = [
            seq
            for place, (seq, held) in enumerate(self._held.items())
            if held.lost
            or (now_s - held.sent_s >= RESEND_AFTER_S and (place == 0 or held.sent_s <= self._through_s))
        ][:limit]
        self.resent += len(waiting)
        return [self._send(seq, now_s) for seq in waiting]

    def acknowledge(self, ack: Ack) -> None:
        if ack.boot == self.boot:
            self._through_s = max(self._through_s, ack.sent_s)
            for seq in [seq for seq in self._held if any(low <= seq < high for low, high in ack.ranges)]:
                del self._held[seq]

    def start_over(self, ticket: int) -> None:
        """Notify or the broker is back, and whatever was sent meanwhile is probably lost."""
        self._ticket = ticket
        for held in self._held.values():
            held.lost = True

    def clear(self) -> None:
        self._held.clear()

    def backlog_s(self, now_s: float) -> float:
        return next((now_s - held.added_s for held in self._held.values()), 0.0)

    def _send(self, seq: int, now_s: float) -> Frame:
        held = self._held[seq]
        held.sent_s, held.lost = now_s, False
        return replace(held.frame, stamp=self.stamp(held.frame.stamp, seq, now_s))
