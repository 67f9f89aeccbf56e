"""Frames that notify has not yet acknowledged: the mesh's one means of recovery and of shedding load.

Only a few frames of a source are on their way at a time. When the workers are slow or away the rest wait
here, where the best can go first, and not in a queue at the broker, where none can overtake.
"""

import heapq
import math
import secrets
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec.structs import replace

from homehark_capture.urgency import urgency_db
from homehark_shared.messages.envelope import RESEND_FOR_S, Ack, Stamp
from homehark_shared.messages.motion import MotionFrame
from homehark_shared.messages.sound import SoundFrame

Frame = TypeVar("Frame", SoundFrame, MotionFrame)

SILENCE_S = 7.0
"""Notify may hold an acknowledgement for 3 s, and sends them every 3 s. After this long, none is coming."""
OVERTAKEN_S = 5.0
"""A frame is lost once one sent this much later has got through: more than that hold, or a replica's lag."""
WINDOW = 5
"""Frames of a room that may be on their way: a few more than it makes between two acknowledgements."""
CRY_REACH = 3
CONTEXT_S = 7.0
"""An impact is judged on the 3 s before it and the 3 s after."""


@dataclass
class _Held(Generic[Frame]):
    frame: Frame
    added_s: float
    sent_s: float = -math.inf
    worth: float | None = None
    """Worked out only if the frame has to compete."""


class Outbox(ABC, Generic[Frame]):
    window: int
    """How many frames may be on their way."""
    capacity: int
    """Far more than `RESEND_FOR_S` of a real-time source."""

    def __init__(self, source: str) -> None:
        self.boot = secrets.randbits(62)
        self.resent = self.dropped = 0
        self._source = source
        self._ticket = self._seq = 0
        self._wanted_from_s = math.inf
        self._held: dict[int, _Held[Frame]] = {}
        # When frames were sent: the last, the last to get through, and the last before a test of the way.
        self._sent_s = self._through_s = self._before_test_s = -math.inf
        self._heard_s = self._tested_s = self._told_s = -math.inf

    def stamp(self, base: Stamp, seq: int, now_s: float) -> Stamp:
        return replace(
            base,
            source=self._source,
            boot=self.boot,
            seq=seq,
            oldest=self._oldest(),
            sent_s=now_s,
            ticket=self._ticket,
        )

    def add(self, frame: Frame, now_s: float) -> list[Frame]:
        """Hold a new frame, and return what is `due`."""
        self._held[self._seq] = _Held(frame, now_s)
        self._seq += 1
        if len(self._held) > self.capacity:
            self._drop([min(self._held, key=self._worth)])
        return self.due(now_s)

    def due(self, now_s: float) -> list[Frame]:
        """The frames to send now. Ask once a second."""
        self._drop([seq for seq, held in self._held.items() if now_s - held.added_s > RESEND_FOR_S])
        on_the_way_s = [held.sent_s for held in self._held.values() if held.sent_s > self._through_s]
        if on_the_way_s and now_s - max(min(on_the_way_s), self._heard_s, self._tested_s) >= SILENCE_S:
            return self._test_the_way(now_s)
        lost_s = self._through_s - (OVERTAKEN_S if now_s - self._heard_s < SILENCE_S else 0)
        if self._before_test_s <= self._through_s:
            lost_s = max(lost_s, self._before_test_s)
        waiting = [seq for seq, held in self._held.items() if held.sent_s <= lost_s]
        if len(waiting) > (room := self.window - len(on_the_way_s)):
            waiting = heapq.nlargest(room, waiting, key=self._worth)
        return [self._send(seq, now_s) for seq in waiting]

    def acknowledge(self, ack: Ack, now_s: float) -> list[Frame]:
        """Let go of what notify has stored, and return what is `due`."""
        if ack.boot != self.boot:
            return []
        if ack.sent_s >= self._told_s:  # An older one may have been overtaken.
            self._told_s, self._wanted_from_s = ack.sent_s, ack.wanted_from_s
        if ack.sent_s > self._through_s:
            self._through_s, self._heard_s = ack.sent_s, now_s
        done = [seq for seq in self._held if any(low <= seq < high for low, high in ack.ranges)]
        self._acknowledged(ack, {seq: self._held.pop(seq) for seq in done})
        return self.due(now_s)

    def start_over(self, ticket: int) -> None:
        """Notify or the broker is back, and whatever was sent meanwhile is probably lost."""
        self._ticket = ticket
        self._through_s = self._before_test_s = self._sent_s

    def clear(self) -> None:
        self._held.clear()

    def backlog_s(self, now_s: float) -> float:
        return next((now_s - held.added_s for held in self._held.values()), 0.0)

    def wanted_from_s(self) -> float:
        """The earliest signal that notify may still make a clip of."""
        oldest_s = next((held.frame.stamp.at_s for held in self._held.values()), math.inf)
        return min(oldest_s, self._wanted_from_s)

    @abstractmethod
    def _worth(self, seq: int) -> float:
        """Of the frames that wait, that of the highest worth goes first; among equals, the oldest."""

    @abstractmethod
    def _acknowledged(self, ack: Ack, done: dict[int, _Held[Frame]]) -> None: ...

    def _oldest(self) -> int:
        return next(iter(self._held), self._seq)

    def _test_the_way(self, now_s: float) -> list[Frame]:
        """Nothing gets through. Just one frame goes, as more would keep a slow worker slow for ever."""
        self._tested_s, self._before_test_s = now_s, self._sent_s
        return [self._send(max(self._held, key=self._worth), now_s)]

    def _drop(self, seqs: list[int]) -> None:
        self.dropped += len(seqs)
        for seq in seqs:
            del self._held[seq]

    def _send(self, seq: int, now_s: float) -> Frame:
        held = self._held[seq]
        self.resent += held.sent_s > -math.inf
        # No two leave at the same time, so that an acknowledgement tells how far the workers have come.
        held.sent_s = self._sent_s = max(now_s, math.nextafter(self._sent_s, math.inf))
        return replace(held.frame, stamp=self.stamp(held.frame.stamp, seq, held.sent_s))


class SoundOutbox(Outbox[SoundFrame]):
    """The most urgent go first, after the neighbours of a possible cry, which takes a run of frames."""

    window = WINDOW
    capacity = 240

    def _worth(self, seq: int) -> float:
        held = self._held[seq]
        if held.worth is None:
            held.worth = urgency_db(held.frame)
        return held.worth

    def _acknowledged(self, ack: Ack, done: dict[int, _Held[SoundFrame]]) -> None:
        self.window = 2 * WINDOW if ack.crying else WINDOW
        for seq, held in self._held.items():
            if any(abs(seq - crying) <= CRY_REACH for crying in ack.crying):
                held.worth = math.inf


class MotionOutbox(Outbox[MotionFrame]):
    """Frames go in order. The last few are kept though acknowledged: a worker that restarts needs them."""

    window = 100
    capacity = 4000

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._context: dict[int, _Held[MotionFrame]] = {}

    def clear(self) -> None:
        super().clear()
        self._context.clear()

    def _worth(self, seq: int) -> float:
        return 0

    def _acknowledged(self, ack: Ack, done: dict[int, _Held[MotionFrame]]) -> None:
        self._context = dict(sorted((self._context | done).items()))
        first_open = super()._oldest()
        judged = {seq: held.frame for seq, held in self._context.items() if seq < first_open}
        until_s = {frame.placement: _end_s(frame) for frame in judged.values()}
        for seq, frame in judged.items():
            is_recent = self._heard_s - self._context[seq].added_s < RESEND_FOR_S
            if is_recent and frame.samples and until_s[frame.placement] - _end_s(frame) < CONTEXT_S:
                break
            del self._context[seq]

    def _oldest(self) -> int:
        return min(next(iter(self._context), self._seq), super()._oldest())

    def _test_the_way(self, now_s: float) -> list[MotionFrame]:
        """A worker that has restarted is waiting for the oldest frame of the context."""
        self._held, self._context = dict(sorted((self._context | self._held).items())), {}
        return super()._test_the_way(now_s)


def _end_s(frame: MotionFrame) -> float:
    """A sensor that has gone quiet has had all of its motion judged."""
    return float(frame.samples.time_s[-1]) if frame.samples else math.inf
