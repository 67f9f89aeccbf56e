"""Lets a stateful worker live with lost, late and repeated frames."""

from collections.abc import Callable
from typing import Generic, TypeVar

from msgspec.structs import replace

from homehark_shared.messages.motion import MotionFrame
from homehark_shared.messages.wearer import WearerScores, WearerVectors

In = TypeVar("In", MotionFrame, WearerVectors)
Out = TypeVar("Out", WearerVectors, WearerScores)

BOOTS_KEPT = 2
"""So that a straggler from before capture's restart does not wipe the state built since."""


class _Stream(Generic[In, Out]):
    def __init__(self, process: Callable[[In], Out]) -> None:
        self._process: Callable[[In], Out] = process
        self._oldest = self._next = 0
        self._early: dict[int, In] = {}
        self._done: dict[int, Out] = {}

    def take(self, message: In) -> list[Out]:
        stamp = message.stamp
        if stamp.seq in self._done:
            return [replace(self._done[stamp.seq], stamp=stamp)]
        if stamp.seq >= self._next:
            self._early[stamp.seq] = message
        self._oldest = max(self._oldest, stamp.oldest)
        ready = []
        for seq in sorted(self._early):
            if seq > max(self._next, self._oldest):
                break  # Capture still holds a frame before this one, and will send it again.
            self._next = seq + 1
            self._done[seq] = self._process(self._early.pop(seq))
            ready.append(self._done[seq])
        while self._done and (first := next(iter(self._done))) < self._oldest:
            del self._done[first]
        return ready


class InOrder(Generic[In, Out]):
    """Processes one wearer's frames once each and in order. A repeat gets the earlier result again."""

    def __init__(self, start: Callable[[], Callable[[In], Out]]) -> None:
        self._start: Callable[[], Callable[[In], Out]] = start
        self._streams: dict[int, _Stream[In, Out]] = {}

    def take(self, message: In) -> list[Out]:
        boot = message.stamp.boot
        self._streams[boot] = stream = self._streams.pop(boot, None) or _Stream(self._start())
        if len(self._streams) > BOOTS_KEPT:
            del self._streams[next(iter(self._streams))]
        return stream.take(message)
