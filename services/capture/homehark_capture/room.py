"""One room's sound as gated frames, and as much of it as may still be wanted for evidence."""

from collections import deque

import numpy as np

from homehark_capture.gate import Gate, Opened
from homehark_capture.timeline import Timeline
from homehark_shared.arrays import Pcm
from homehark_shared.config.household import Room
from homehark_shared.messages.envelope import CLIP_REACH_S, MEMORY_S, ClipRequest, Stamp
from homehark_shared.messages.sound import FRAME_S, RATE_HZ, Clip, SoundFrame


class RoomFramer:
    def __init__(self, room: Room) -> None:
        self._detectors = room.detectors
        self._memory: deque[tuple[float, Pcm]] = deque()
        self._start()

    @property
    def levels_dbfs(self) -> tuple[float | None, float | None]:
        """The recent level and the floor."""
        return (self._gate.level_dbfs, self._gate.floor_dbfs) if self._count else (None, None)

    def push(self, samples: Pcm, now_s: float) -> list[SoundFrame]:
        first_s = self._count / RATE_HZ
        self._count += len(samples)
        self._timeline.place(first_s, self._count / RATE_HZ, now_s)
        at_s = first_s + self._timeline.shift_s
        self._memory.append((at_s, samples))
        return [self._frame(opened) for opened in self._gate.push(samples)]

    def forget(self, wanted_from_s: float) -> None:
        """Let go of sound that no clip will hold, neither of a frame from this time on nor of a new one."""
        newest_s = self._memory[-1][0]
        before_s = max(min(wanted_from_s, newest_s - FRAME_S) - CLIP_REACH_S, newest_s - MEMORY_S)
        while (oldest := self._memory[0])[0] + len(oldest[1]) / RATE_HZ < before_s:
            self._memory.popleft()

    def interrupt(self) -> list[SoundFrame]:
        """The stream broke. Its last moment still counts: a fall can knock a microphone over."""
        frames = [self._frame(opened) for opened in self._gate.flush()] if self._count else []
        self._start()
        return frames

    def clip(self, request: ClipRequest) -> Clip:
        clip = np.zeros(round((request.end_s - request.start_s) * RATE_HZ), np.int16)
        follows = 0
        for at_s, samples in self._memory:
            offset = round((at_s - request.start_s) * RATE_HZ)
            if follows > 0 and abs(offset - follows) < RATE_HZ // 10:
                offset = follows  # The timeline's slow corrections are no gap in the sound.
            follows = offset + len(samples)
            low, high = max(offset, 0), min(offset + len(samples), len(clip))
            if low < high:
                clip[low:high] = samples[low - offset : high - offset]
        return Clip(id=request.id, samples=clip)

    def _start(self) -> None:
        self._gate = Gate()
        self._timeline = Timeline(patience_s=0)
        self._count = 0

    def _frame(self, opened: Opened) -> SoundFrame:
        return SoundFrame(
            stamp=Stamp(at_s=opened.start / RATE_HZ + self._timeline.shift_s, lead_s=self._timeline.lead_s),
            samples=opened.samples,
            level_dbfs=opened.level_dbfs,
            floor_dbfs=opened.floor_dbfs,
            detectors=self._detectors,
        )
