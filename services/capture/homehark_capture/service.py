"""The capture service: a feed for each room and wearer."""

import asyncio
import time

from homehark_capture.feeds import Feed, RoomFeed, WearerFeed
from homehark_capture.sources import Sources
from homehark_shared.config import Config
from homehark_shared.config.sources import Remote
from homehark_shared.service import connect, together


async def run(config: Config) -> None:
    bus = connect(config, "capture")
    async with Sources(config, bus) as sources:
        rooms = [room for room in config.rooms if not isinstance(room.source, Remote)]
        feeds: list[Feed] = [RoomFeed(bus, sources, room) for room in rooms]
        feeds += [WearerFeed(bus, sources, wearer) for wearer in config.wearers]
        await together(*(feed.run() for feed in feeds), _keep_time(feeds), bus.run())


async def _keep_time(feeds: list[Feed]) -> None:
    while True:
        await asyncio.sleep(1 - time.monotonic() % 1)  # A whole second is always a beat.
        for feed in feeds:
            feed.tick(time.monotonic())
