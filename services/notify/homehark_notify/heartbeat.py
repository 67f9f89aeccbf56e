"""Tells a service outside the home that this one is alive: the only way to hear of a power cut."""

import asyncio
import logging
from http.client import HTTPException
from urllib.request import urlopen

from homehark_shared.bus import Bus

log = logging.getLogger("homehark.notify")

EVERY_S = 60.0
TIMEOUT_S = 10.0


async def beat(url: str, bus: Bus, link_trouble: dict[str, str]) -> None:
    """Silent while the broker or Home Assistant is away, as no alarm could leave the home then either."""
    while True:
        while not bus.connected or "buttons" in link_trouble:  # noqa: ASYNC110
            await asyncio.sleep(1)
        try:
            await asyncio.to_thread(lambda: urlopen(url, timeout=TIMEOUT_S).close())
            link_trouble.pop("heartbeat", None)
        except (OSError, ValueError, HTTPException) as error:
            # Its text may quote the URL, which is a secret.
            link_trouble["heartbeat"] = f"watchdog.heartbeat_url cannot be fetched ({type(error).__name__})"
            log.warning(link_trouble["heartbeat"])
        await asyncio.sleep(EVERY_S)
