"""Tells a service outside the home that this one is alive: the only way to hear of a power cut."""

import asyncio
import logging
from collections.abc import Callable
from http.client import HTTPException
from urllib.request import urlopen

log = logging.getLogger("homehark.notify")

EVERY_S = 60.0
TIMEOUT_S = 10.0


async def beat(url: str, is_connected: Callable[[], bool], failing: Callable[[str], None]) -> None:
    """Silent while the broker or Home Assistant is away, as no alarm could leave the home then either."""
    while True:
        while not is_connected():  # noqa: ASYNC110
            await asyncio.sleep(1)
        try:
            await asyncio.to_thread(lambda: urlopen(url, timeout=TIMEOUT_S).close())
            failing("")
        except (
            OSError,
            ValueError,
            HTTPException,
        ) as error:  # Its text may quote the URL, which is a secret.
            failing(trouble := f"watchdog.heartbeat_url cannot be fetched ({type(error).__name__})")
            log.warning(trouble)
        await asyncio.sleep(EVERY_S)
