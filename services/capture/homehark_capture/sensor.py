"""One body-worn sensor's batches as frames on the node's clock, and its last two minutes for evidence."""

from collections import deque

from msgspec.structs import replace

from homehark_capture.motion import MotionStream
from homehark_capture.timeline import Timeline
from homehark_shared.messages.envelope import MEMORY_S, ClipRequest, Stamp
from homehark_shared.messages.motion import MotionFrame, Placement, Samples

FRAME_S = 0.5
"""The workers cost about as much for a short frame as for a long one."""
PATIENCE_S = 20.0
"""Phones deliver their backlog late after losing the network."""


class SensorFramer:
    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._stream = MotionStream()
        self._timeline = Timeline(PATIENCE_S)
        self._waiting: list[Samples] = []
        self._memory: deque[Samples] = deque()
        self._flowing = False

    def push(self, samples: Samples, now_s: float) -> list[MotionFrame]:
        """Raises HomeharkError for units that cannot be right."""
        if settled := self._stream.push(samples):
            self._timeline.place(float(settled.time_s[0]), float(settled.time_s[-1]), now_s)
            self._hold(settled)
        if self._waiting and self._waiting[-1].time_s[-1] - self._waiting[0].time_s[0] >= FRAME_S:
            return [self._frame()]
        return []

    def interrupt(self) -> list[MotionFrame]:
        """The sensor went quiet: send what is left, and say so."""
        if not self._flowing:
            return []
        if settled := self._stream.flush():
            self._hold(settled)
        frames = [self._frame()] if self._waiting else []
        self._flowing = False
        stamp = Stamp(at_s=float(self._memory[-1].time_s[-1]), lead_s=self._timeline.lead_s)
        return [*frames, MotionFrame(stamp=stamp, placement=self._placement, samples=None)]

    def clip(self, request: ClipRequest) -> Samples | None:
        if not self._memory:
            return None
        held = Samples.joined(self._memory)
        inside = (held.time_s >= request.start_s) & (held.time_s < request.end_s)
        clip = replace(held, time_s=held.time_s - request.start_s, mag=None).rows(inside)
        return clip if inside.any() else None

    def _hold(self, settled: Samples) -> None:
        self._flowing = True
        self._waiting.append(replace(settled, time_s=settled.time_s + self._timeline.shift_s))

    def _frame(self) -> MotionFrame:
        samples, self._waiting = Samples.joined(self._waiting), []
        self._memory.append(samples)
        while self._memory[0].time_s[-1] < samples.time_s[-1] - MEMORY_S:
            self._memory.popleft()
        stamp = Stamp(at_s=float(samples.time_s[0]), lead_s=self._timeline.lead_s)
        return MotionFrame(stamp=stamp, placement=self._placement, samples=samples)
