"""A browser's microphone, which the dashboard relays sealed."""

import time
from contextlib import aclosing

from homehark_capture.formats.pcm import Chunk, joined, read_raw
from homehark_capture.sources.inbox import Inbox
from homehark_capture.sources.supervisor import Feed
from homehark_shared.bus import Bus
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.desk import BrowserSound
from homehark_shared.messages.sound import RATE_HZ


async def sound(bus: Bus, room: str) -> Feed[Chunk]:
    inbox = Inbox("the dashboard", lambda pcm, _: [read_raw(pcm, RATE_HZ, 16, 1)])
    latest_s = time.time()

    def hear(message: BrowserSound) -> None:
        nonlocal latest_s
        if message.sent_at_s <= latest_s:
            raise HomeharkError("it is a replay, or the dashboard's clock is behind this machine's")
        latest_s = message.sent_at_s
        inbox.put(message.pcm)

    unsubscribe = bus.on(bus.topics.browser(room), BrowserSound, hear)
    try:
        async with aclosing(
            inbox.collect(joined, lambda: 'start a microphone on its "Try it" page')
        ) as chunks:
            async for chunk in chunks:
                yield chunk
    finally:
        unsubscribe()
