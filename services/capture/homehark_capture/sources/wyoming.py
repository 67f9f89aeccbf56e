"""A Wyoming microphone service, such as wyoming-mic-external, which streams to whoever connects."""

import asyncio

from wyoming.event import async_read_event

from homehark_capture.formats.pcm import Chunk, joined, read_raw
from homehark_capture.sources.inbox import COLLECT_EVERY_S, MAX_MESSAGE_BYTES, Allowance
from homehark_capture.sources.supervisor import Feed, Stalled, in_words
from homehark_shared.config.sources import Wyoming
from homehark_shared.errors import HomeharkError

STALL_S = 5.0


class Limited(asyncio.StreamReader):
    """The library believes whatever length a header claims."""

    def __init__(self) -> None:
        super().__init__()
        self.bytes_read = 0

    async def readexactly(self, n: int) -> bytes:
        if n > MAX_MESSAGE_BYTES:
            raise HomeharkError(f"an event is larger than {MAX_MESSAGE_BYTES:,} bytes")
        self.bytes_read += n
        return await super().readexactly(n)


async def sound(source: Wyoming) -> Feed[Chunk]:
    name, reader = f"Wyoming at {source.host}:{source.port}", Limited()
    try:
        async with asyncio.timeout(STALL_S):
            connection, _ = await asyncio.get_running_loop().create_connection(
                lambda: asyncio.StreamReaderProtocol(reader), source.host, source.port
            )
    except OSError as error:
        raise HomeharkError(f"{name}: {in_words(error)}; check its host and port") from None
    allowance = Allowance()
    try:
        while True:
            chunks: list[Chunk] = []
            async with asyncio.timeout(STALL_S):
                while sum(chunk.seconds for chunk in chunks) < COLLECT_EVERY_S:
                    before = reader.bytes_read
                    chunks += await read_event(reader)
                    allowance.charge(reader.bytes_read - before, asyncio.get_running_loop().time())
            for chunk in joined(chunks):
                yield chunk
    except TimeoutError:
        raise Stalled(f"{name} is connected but sends no sound; it must be a microphone service") from None
    except HomeharkError as error:
        raise HomeharkError(f"{name}: {error}") from None
    finally:
        connection.abort()


async def read_event(reader: Limited) -> list[Chunk]:
    """The next event's sound, if it has any. Time stamps are ignored: senders disagree on their unit."""
    try:
        event = await async_read_event(reader)
        if event and event.type == "audio-chunk" and event.payload:
            rate_hz, width, channels = (int(event.data[key]) for key in ("rate", "width", "channels"))
            return [read_raw(event.payload, rate_hz, 8 * width, channels)]
    except (OSError, asyncio.IncompleteReadError):
        raise HomeharkError("the connection was closed") from None
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
        event = None
    if event is None:
        raise HomeharkError("the connection was closed" if reader.at_eof() else "it does not speak Wyoming")
    return []
