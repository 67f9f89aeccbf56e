"""The notify service: the household's core, connected to the broker, the disk and Home Assistant."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import get_args

from homehark_notify import commands
from homehark_notify.clock import Clock
from homehark_notify.desk import Desk
from homehark_notify.household import Household
from homehark_notify.publisher import Publisher
from homehark_notify.storage.backup import in_sole_use
from homehark_notify.storage.database import Database
from homehark_shared.bus import Bus, Received
from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.desk import Query
from homehark_shared.messages.envelope import Probe
from homehark_shared.messages.motion import MotionClip
from homehark_shared.messages.sound import Answer, Clip, SoundScores
from homehark_shared.messages.wearer import WearerScores
from homehark_shared.service import connect, together
from homehark_shared.topics import Medium, Stage, Topics

log = logging.getLogger("homehark.notify")

TICK_S = 0.25


async def run(config: Config) -> None:
    bus = connect(config, "notify", status_topic=Topics(config.mqtt.prefix).status)
    with in_sole_use(config.data_dir), closing(Database(config.data_dir)) as database:
        service = _Notify(config, bus, database)
        try:
            await service.run()
        finally:
            service.home.note()
            service.home.save()


class _Notify:
    def __init__(self, config: Config, bus: Bus, database: Database) -> None:
        self._config, self._bus, self._database = config, bus, database
        self.home = Household(config, database, Clock(database), bus.send)
        self._publisher = Publisher(self.home, bus, database)
        self._desk = Desk(self.home, database)
        self._awake = asyncio.Event()

    async def run(self) -> None:
        self._subscribe()
        jobs = [self._keep_time(), self._bus.run()]
        if self._config.home_assistant.url:
            # Its libraries cost memory that MQTT alone does not.
            from homehark_notify.home_assistant.link import Link

            jobs.append(Link(self.home, self._waking(self._on_button)).run())
        if url := self._config.watchdog.heartbeat_url:
            from homehark_notify.heartbeat import beat

            jobs.append(beat(url.get_secret_value(), self._bus, self.home.health.link_trouble))
        await together(*jobs)

    def _subscribe(self) -> None:
        bus, topics, home = self._bus, self._bus.topics, self.home
        bus.on(topics.data("scores", "sound", "+"), SoundScores, self._waking(home.on_sound))
        bus.on(topics.data("scores", "motion", "+"), WearerScores, self._waking(home.on_motion))
        bus.on(topics.question("scores"), Answer, home.on_answer)
        for stage in get_args(Stage):
            for medium in get_args(Medium):
                bus.on(topics.probe(stage, medium, "+"), Probe, self._waking(partial(home.on_probe, stage)))
        for medium in get_args(Medium):
            bus.on(topics.probe("frames", medium, "+"), Probe, self._publisher.check)
        for source in self._config.sources:
            bus.on(topics.clip(source.id), Clip | MotionClip, partial(home.evidence.received, source.id))
        bus.on(topics.queries, Query, self._waking(self._on_query))
        for device in ("home", "+/+"):
            bus.on_plain(topics.command(device, "+"), self._waking(self._on_command))
        bus.on_plain(f"{self._config.home_assistant.discovery_prefix}/status", self._on_birth)
        bus.on_connect(self._publisher.start_over)

    async def _keep_time(self) -> None:
        while True:
            timer = asyncio.get_running_loop().call_later(TICK_S - time.monotonic() % TICK_S, self._awake.set)
            await self._awake.wait()
            timer.cancel()
            self._awake.clear()
            self.home.tick()
            changed = self._database.changed
            self.home.save()
            self._publisher.publish(changed=changed)

    def _on_command(self, received: Received) -> None:
        if received.retained:
            raise HomeharkError("a retained command would be obeyed at every restart")
        if len(received.payload) > commands.MAX_PAYLOAD_BYTES:
            raise HomeharkError(f"a command has at most {commands.MAX_PAYLOAD_BYTES} bytes")
        device, _, name = received.topic.removeprefix(f"{self._config.mqtt.prefix}/set/").rpartition("/")
        commands.obey(self.home, device, name, received.payload.decode(errors="replace").strip(), "someone")

    def _on_button(self, name: str, payload: str, who: str) -> None:
        try:
            commands.obey(self.home, "home", name, payload, who)
        except HomeharkError as error:
            log.info("ignored %s: %s", name, error)

    def _on_query(self, query: Query) -> None:
        if reply := self._desk.answer(query):
            self._bus.send(self._bus.topics.replies, reply)

    def _on_birth(self, received: Received) -> None:
        if received.payload == b"online":
            self._publisher.repeat()

    def _waking(self, handler: Callable[..., None]) -> Callable[..., None]:
        """Whatever the handler changes is stored and told at once, not at the next tick."""

        def handle(*given: object) -> None:
            handler(*given)
            if self._database.changed and not self._database.trouble:
                self._awake.set()

        return handle
