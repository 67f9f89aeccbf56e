"""Keeps a source going, whatever it does."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from homehark_shared.errors import HomeharkError
from homehark_shared.logs import scrub
from homehark_shared.messages.envelope import Health

RETRY_S = (0.5, 1.0, 2.0, 4.0)
"""From the start of one attempt to the next, so that a slow failure is not waited for twice."""
STEADY_S = 3.0
"""An attempt that delivers for this long resets the backoff."""

log = logging.getLogger("homehark.capture")


@dataclass(frozen=True)
class Trouble:
    health: Health
    cause: str
    """One line, with no secret."""


T = TypeVar("T")
Feed: TypeAlias = AsyncGenerator[T | Trouble, None]


class Stalled(HomeharkError):
    """The connection is open, but nothing comes."""


def in_words(error: OSError) -> str:
    if isinstance(error, socket.gaierror):
        return "the host name is not known"
    return os.strerror(error.errno).lower() if error.errno else "it cannot be reached"


async def supervised(attempt: Callable[[], Feed[T]], secrets: Sequence[str]) -> Feed[T]:
    """Each trouble is told once, until data or another trouble follows it."""
    told: Trouble | None = Trouble("connecting", "waiting for the device")
    yield Trouble("connecting", "waiting for the device")
    failures = 0
    while True:
        started_s, delivering_s = time.monotonic(), None
        async with aclosing(_until_it_fails(attempt)) as items:
            async for item in items:
                if not isinstance(item, Trouble):
                    told, delivering_s = None, delivering_s or time.monotonic()
                    failures = 0 if time.monotonic() - delivering_s >= STEADY_S else failures
                    yield item
                elif (trouble := Trouble(item.health, scrub(item.cause, secrets))) != told:
                    told = trouble
                    yield trouble
        await asyncio.sleep(started_s + RETRY_S[min(failures, len(RETRY_S) - 1)] - time.monotonic())
        failures += 1


async def _until_it_fails(attempt: Callable[[], Feed[T]]) -> Feed[T]:
    try:
        async with aclosing(attempt()) as items:
            async for item in items:
                yield item
        return
    except HomeharkError as error:
        trouble = Trouble("stalled" if isinstance(error, Stalled) else "failed", str(error))
    except Exception as error:  # Its text is left out: a library may quote a URL in any spelling.
        trouble = Trouble("failed", f"an unexpected {type(error).__name__}")
        log.debug("a source failed unexpectedly", exc_info=True)
    yield trouble
