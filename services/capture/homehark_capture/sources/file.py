"""A recording, played in real time as if it were a device."""

import asyncio
import time
from collections.abc import Callable, Iterator

import numpy as np
from msgspec.structs import replace

from homehark_capture.formats.pcm import Chunk
from homehark_capture.sources.supervisor import Feed, T, Trouble
from homehark_shared.config.sources import MotionFile, SoundFile
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Placement, Samples
from homehark_shared.messages.sound import RATE_HZ

STEP_S = 0.5
PAUSE_BETWEEN_LOOPS_S = 0.02

Timed = Iterator[list[tuple[float, T]]]
"""Blocks of items, each item with the time from the start at which it is complete."""


def sound(source: SoundFile) -> Feed[Chunk]:
    def blocks() -> Timed[Chunk]:
        from homehark_capture.files.sound import read_sound

        step, played = int(STEP_S * RATE_HZ), 0
        while not played or source.loop:
            for samples in read_sound(source.path):
                ends = [min(start + step, len(samples)) for start in range(0, len(samples), step)]
                pieces = np.split(samples, ends[:-1])
                yield [
                    ((played + end) / RATE_HZ, Chunk(one, RATE_HZ))
                    for end, one in zip(ends, pieces, strict=True)
                ]
                played += len(samples)

    return _played(source.path.name, blocks)


def motion(source: MotionFile, placement: Placement) -> Feed[Samples]:
    def blocks() -> Timed[Samples]:
        from homehark_capture.files.motion import read_motion

        played_s = 0.0
        while not played_s or source.loop:
            shift_s = None
            for batch in read_motion(source.path, source, placement=placement):
                shift_s = played_s - batch.time_s[0] if shift_s is None else shift_s
                batch = replace(batch, time_s=batch.time_s + shift_s)
                due_s = np.maximum.accumulate(batch.time_s)
                starts = [0, *np.flatnonzero(np.diff(due_s // STEP_S)) + 1]
                ends = [*starts[1:], len(due_s)]
                yield [
                    (due_s[end - 1], batch.rows(slice(start, end)))
                    for start, end in zip(starts, ends, strict=True)
                ]
                played_s = max(played_s, due_s[-1] + PAUSE_BETWEEN_LOOPS_S)

    return _played(source.path.name, blocks)


async def _played(name: str, blocks: Callable[[], Timed[T]]) -> Feed[T]:
    reader, started_s = blocks(), None
    try:
        while block := await asyncio.to_thread(lambda: next(reader, None)):
            started_s = started_s or time.monotonic()
            for due_s, item in block:
                await asyncio.sleep(started_s + due_s - time.monotonic())
                yield item
        yield Trouble("stalled", f"{name} has played to its end; `loop: true` repeats it")
    except HomeharkError as error:
        if started_s is None:
            raise
        yield Trouble("failed", str(error))
    await asyncio.Future()  # Another attempt would raise the same alarms again.
