"""Runs a source whose calls block on a thread of its own."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Iterator
from functools import partial

from homehark_capture.beat import Beat
from homehark_capture.formats.pcm import Chunk
from homehark_capture.sources.supervisor import Feed, Stalled

MAX_QUEUED = 20
RELEASE_S = 1.0
STUCK_S = 7.0
"""Longer than the sources' own timeouts: this is for a thread that is stuck where none applies."""


async def on_a_thread(
    record: Callable[[threading.Event], Iterator[Chunk]], beat: Beat, opening_s: float = 0
) -> Feed[Chunk]:
    """`record` goes on until it fails, or until the event that it is given is set."""
    loop = asyncio.get_running_loop()
    handed: asyncio.Queue[Chunk | Exception] = asyncio.Queue()
    stop, released = threading.Event(), asyncio.Event()

    def tell(callback: Callable[..., None], *values: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            beat.hand(loop, partial(callback, *values))

    def work() -> None:
        try:
            for chunk in record(stop):
                while handed.qsize() > MAX_QUEUED and not stop.wait(0.1):
                    pass
                tell(handed.put_nowait, chunk)
        except Exception as error:
            tell(handed.put_nowait, error)
        beat.end_turn()
        tell(released.set)

    threading.Thread(target=work, name="source", daemon=True).start()
    try:
        within_s = opening_s + STUCK_S
        while True:
            try:
                async with asyncio.timeout(within_s):
                    item = await handed.get()
            except TimeoutError:
                raise Stalled("the device sends no sound, and reading it is stuck") from None
            if isinstance(item, Exception):
                raise item
            within_s = STUCK_S
            yield item
    finally:
        stop.set()
        with contextlib.suppress(TimeoutError):  # A call that is blocked ends by its own timeout.
            async with asyncio.timeout(RELEASE_S):
                await released.wait()
