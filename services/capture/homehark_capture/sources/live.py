"""Reads a live PyAV input on a thread of its own, as its calls block."""

import asyncio
import contextlib
import random
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import av
from av.container import InputContainer

from homehark_capture.formats.decoder import Decoder
from homehark_capture.formats.pcm import Chunk
from homehark_capture.sources.supervisor import Feed, Stalled
from homehark_shared.errors import HomeharkError

OPEN_S = 7.0
STALL_S = 4.0
DRAIN_EVERY_S = 0.5
MAX_PACKETS = 1000
MAX_QUEUED = 20
RELEASE_S = 1.0

Explain = Callable[[av.FFmpegError], str]


async def live_sound(
    name: str, connect: Callable[[], InputContainer], explain: Explain, *, nap: bool
) -> Feed[Chunk]:
    """With `nap`, sound waits in the socket between drains: waking per packet costs several times more."""
    loop = asyncio.get_running_loop()
    handed: asyncio.Queue[Chunk | Exception] = asyncio.Queue()
    stop, released = threading.Event(), asyncio.Event()

    def tell(callback: Callable[..., None], *values: object) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(callback, *values)

    def work() -> None:
        try:
            with connect() as container:
                for chunk in _drained(container, stop, nap=nap):
                    while handed.qsize() > MAX_QUEUED and not stop.wait(DRAIN_EVERY_S):
                        pass
                    tell(handed.put_nowait, chunk)
        except Exception as error:
            tell(handed.put_nowait, _worded(error, name, explain))
        tell(released.set)

    threading.Thread(target=work, name="source", daemon=True).start()
    try:
        while not isinstance(item := await handed.get(), Exception):
            yield item
        raise item
    finally:
        stop.set()
        with contextlib.suppress(TimeoutError):  # A blocked read ends by its own timeout.
            async with asyncio.timeout(RELEASE_S):
                await released.wait()


def _worded(error: Exception, name: str, explain: Explain) -> Exception:
    """A new error, as PyAV's own quote the URL with its password."""
    if isinstance(error, av.ExitError | TimeoutError):
        return Stalled(f"{name} does not answer, or sends no sound")
    if isinstance(error, av.FFmpegError):
        return HomeharkError(f"{name}: {explain(error)}")
    return HomeharkError(f"{name}: {error}") if isinstance(error, HomeharkError) else error


def _drained(container: InputContainer, stop: threading.Event, *, nap: bool) -> Iterator[Chunk]:
    decode = Decoder(container)
    tick_s = float(decode.stream.time_base or 0)
    phase_s = random.uniform(0, DRAIN_EVERY_S)  # Rooms that drain together fight over the interpreter.
    longest_s = 2 * DRAIN_EVERY_S if nap else DRAIN_EVERY_S
    packets: list[Any] = []
    heard_s = 0.0
    asked_s = drained_s = decoded_s = time.monotonic()
    for packet in container.demux():
        now_s = time.monotonic()
        if stop.is_set():
            return
        # FFmpeg may answer a timeout with a packet that it held back, or with the end of the stream.
        if now_s - asked_s >= STALL_S:
            yield from decode(packets)
            raise TimeoutError
        if packet.stream is not decode.stream or not packet.size:
            continue
        packets.append(packet)
        packet_s = (packet.duration or 0) * tick_s or 0.02
        heard_s += packet_s
        # The socket is empty once a read had to wait, unless it was only the CPU that was waited for.
        empty = nap and now_s - asked_s > packet_s / 2 and heard_s + 2 * packet_s > now_s - drained_s
        asked_s = now_s
        if empty or now_s - drained_s > longest_s or len(packets) >= MAX_PACKETS:
            for chunk in decode(packets):
                decoded_s = now_s
                yield chunk
            if now_s - decoded_s > STALL_S:
                raise HomeharkError("its sound cannot be decoded; choose AAC, G.711 or Opus")
            packets, heard_s, drained_s = [], 0.0, now_s
            if empty:
                stop.wait(DRAIN_EVERY_S - (time.monotonic() - phase_s) % DRAIN_EVERY_S)
            asked_s = time.monotonic()
    yield from decode(packets)
    raise HomeharkError("the connection was closed")
