"""The life cycle that every service shares."""

import asyncio
import contextlib
import os
import signal
import threading
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from msgspec.structs import replace

from homehark_shared.bus import Bus
from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.key import read_key
from homehark_shared.messages.envelope import Probe
from homehark_shared.seal import Seal
from homehark_shared.topics import Medium, Stage

EXIT_S = 3.0


def connect(config: Config, service: str, *, status_topic: str | None = None) -> Bus:
    return Bus(config.mqtt, Seal(read_key(config)), service, status_topic=status_topic)


def relay_probes(bus: Bus, given: Stage, made: Stage, config: Config, fault: Callable[[], str] = str) -> None:
    """Pass probes on to the next stage. They queue behind frames, so a stuck worker stops them too."""

    def relay(medium: Medium, probe: Probe) -> None:
        bus.send(bus.topics.probe(made, medium, probe.stamp.source), replace(probe, fault=fault()))

    bus.on(bus.topics.probe(given, "sound", "+"), Probe, partial(relay, "sound"), shared=True)
    for wearer in config.wearers:
        bus.on(bus.topics.probe(given, "motion", wearer.id), Probe, partial(relay, "motion"))


async def together(*jobs: Coroutine[Any, Any, Any]) -> None:
    """Run until all end or one fails. A failure that a user can put right comes out as itself."""
    try:
        async with asyncio.TaskGroup() as tasks:
            for job in jobs:
                tasks.create_task(job)
    except ExceptionGroup as errors:
        if isinstance(errors.exceptions[0], HomeharkError):
            raise errors.exceptions[0] from None
        raise


def run_until_stopped(job: Coroutine[Any, Any, None]) -> None:
    """SIGINT and SIGTERM both cancel the job, which tidies up on its way out."""

    async def main() -> None:
        task = asyncio.create_task(job)
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await task
        # The job has tidied up. A library's task or a thread that ignores the end must not hold the exit.
        deadline = threading.Timer(EXIT_S, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    asyncio.run(main())
