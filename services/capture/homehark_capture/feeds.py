"""Carries one room or wearer onto the bus: frames, resends, probes, clips and the listening switch."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import aclosing
from typing import Any

from homehark_capture.outbox import MotionOutbox, Outbox, SoundOutbox
from homehark_capture.room import RoomFramer
from homehark_capture.sensor import SensorFramer
from homehark_capture.sources import Sources, Trouble
from homehark_shared.bus import Bus
from homehark_shared.config.household import Room, Sensor, Wearer
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import (
    PROBE_EVERY_S,
    Ack,
    ClipRequest,
    Drill,
    Health,
    Message,
    Probe,
    Settings,
    Stamp,
)
from homehark_shared.messages.motion import MotionClip, Placement
from homehark_shared.service import together
from homehark_shared.topics import Medium

log = logging.getLogger("homehark.capture")

OUTBOXES: dict[Medium, type[Outbox[Any]]] = {"sound": SoundOutbox, "motion": MotionOutbox}
CONNECTING = Trouble("connecting", "nothing has arrived yet")


class Feed(ABC):
    """Opens its device only while notify's retained settings say that it may listen."""

    medium: Medium

    def __init__(self, bus: Bus, sources: Sources, source: Room | Wearer) -> None:
        self._bus = bus
        self._sources = sources
        self._id, self._name = source.id, source.name
        self._outbox = OUTBOXES[self.medium](source.id)
        self._settings: Settings | None = None
        self._switched = asyncio.Event()
        self._probed_s = 0.0
        self._reported: tuple[Health, str] | None = None
        self._reset()

    async def run(self) -> None:
        self._bus.on(self._bus.topics.settings(self._id), Settings, self._on_settings)
        self._bus.on(self._bus.topics.control(self._id), Ack | ClipRequest | Drill, self._on_control)
        await self._obey_switch()

    def tick(self, now_s: float) -> None:
        """Call it once a second."""
        self._publish(self._outbox.due(now_s))
        if now_s - self._probed_s >= PROBE_EVERY_S - 1:
            self._probe()

    @abstractmethod
    async def _listen(self) -> None: ...

    @abstractmethod
    def _reset(self) -> None:
        """Forget all signal."""

    @abstractmethod
    def _health(self) -> tuple[Health, str]: ...

    @abstractmethod
    def _clip(self, request: ClipRequest) -> Message: ...

    def _levels_dbfs(self) -> tuple[float | None, float | None]:
        return None, None

    @property
    def _listening(self) -> bool:
        return self._settings is not None and self._settings.listening

    async def _obey_switch(self) -> None:
        while True:
            self._switched.clear()
            async with asyncio.TaskGroup() as tasks:
                listener = tasks.create_task(self._listen_despite_faults()) if self._listening else None
                await self._switched.wait()
                if listener:
                    listener.cancel()
            self._reset()

    async def _listen_despite_faults(self) -> None:
        while True:
            try:
                await self._listen()
            except Exception:
                log.exception("%s: capture failed, and starts again", self._name)
            self._reset()
            await asyncio.sleep(1)

    def _on_settings(self, settings: Settings) -> None:
        if self._settings and settings.serial < self._settings.serial:
            self._probe()  # If it is notify that has lost count, this tells it.
            raise HomeharkError("these settings are older than those in force")
        was_listening, self._settings = self._listening, settings
        if settings.listening != was_listening:
            self._switched.set()
            self._outbox.clear()
        self._outbox.start_over(settings.ticket)
        self._probe()

    def _on_control(self, message: Ack | ClipRequest | Drill) -> None:
        if isinstance(message, Ack):
            self._publish(self._outbox.acknowledge(message, time.monotonic()))
        elif isinstance(message, Drill):
            self._probe(drill=True)
        elif message.boot == self._outbox.boot:
            self._bus.send(self._bus.topics.clip(self._id), self._clip(message))

    def _publish(self, frames: Iterable[Message]) -> None:
        for frame in frames:
            self._bus.send(self._bus.topics.data("frames", self.medium, self._id), frame)

    def _send(self, frames: Iterable[Message]) -> None:
        for frame in frames:
            self._publish(self._outbox.add(frame, time.monotonic()))
        if (health := self._health()) != self._reported:
            level = logging.WARNING if health[1] and health[0] != "connecting" else logging.INFO
            log.log(level, "%s: %s", self._name, health[1] or f"receiving {self.medium}")
            self._reported = health
            self._probe()

    def _probe(self, *, drill: bool = False) -> None:
        now_s = self._probed_s = time.monotonic()
        health, cause = self._health() if self._listening else ("off", "")
        level_dbfs, floor_dbfs = self._levels_dbfs() if health == "ok" else (None, None)
        probe = Probe(
            stamp=self._outbox.stamp(Stamp(at_s=now_s), 0, now_s),
            health=health,
            serial=self._settings.serial if self._settings else 0,
            cause=cause,
            level_dbfs=level_dbfs,
            floor_dbfs=floor_dbfs,
            backlog_s=self._outbox.backlog_s(now_s),
            resent=self._outbox.resent,
            dropped=self._outbox.dropped,
            drill=drill,
        )
        self._bus.send(self._bus.topics.probe("frames", self.medium, self._id), probe)


class RoomFeed(Feed):
    medium = "sound"

    def __init__(self, bus: Bus, sources: Sources, room: Room) -> None:
        self._room = room
        super().__init__(bus, sources, room)

    async def _listen(self) -> None:
        async with aclosing(self._sources.sound(self._room)) as stream:
            async for item in stream:
                if isinstance(item, Trouble):
                    self._trouble: Trouble | None = item
                    self._send(self._framer.interrupt())
                else:
                    self._trouble = None
                    frames = self._framer.push(item, time.monotonic())
                    if frames:
                        await self._sources.beat.join()
                    self._send(frames)
                    self._framer.forget(self._outbox.wanted_from_s())

    def _reset(self) -> None:
        self._framer = RoomFramer(self._room)
        self._trouble = CONNECTING

    def _health(self) -> tuple[Health, str]:
        return (self._trouble.health, self._trouble.cause) if self._trouble else ("ok", "")

    def _clip(self, request: ClipRequest) -> Message:
        return self._framer.clip(request)

    def _levels_dbfs(self) -> tuple[float | None, float | None]:
        return self._framer.levels_dbfs


class WearerFeed(Feed):
    medium = "motion"

    def __init__(self, bus: Bus, sources: Sources, wearer: Wearer) -> None:
        self._wearer = wearer
        super().__init__(bus, sources, wearer)

    async def _listen(self) -> None:
        await together(*(self._listen_to(sensor) for sensor in self._wearer.sensors))

    async def _listen_to(self, sensor: Sensor) -> None:
        framer = self._framers[sensor.placement]
        async with aclosing(self._sources.motion(self._wearer, sensor)) as stream:
            async for item in stream:
                frames = []
                try:
                    if isinstance(item, Trouble):
                        self._troubles[sensor.placement] = item
                        frames = framer.interrupt()
                    elif frames := framer.push(item, time.monotonic()):
                        self._troubles.pop(sensor.placement, None)
                except HomeharkError as error:
                    self._troubles[sensor.placement] = Trouble("failed", str(error))
                self._send(frames)

    def _reset(self) -> None:
        self._framers = {sensor.placement: SensorFramer(sensor.placement) for sensor in self._wearer.sensors}
        self._troubles: dict[Placement, Trouble] = dict.fromkeys(self._framers, CONNECTING)

    def _health(self) -> tuple[Health, str]:
        """Well while any sensor is; the cause still names each that is not."""
        cause = "; ".join(f"{placement}: {trouble.cause}" for placement, trouble in self._troubles.items())
        all_down = len(self._troubles) == len(self._framers)
        return next(iter(self._troubles.values())).health if all_down else "ok", cause

    def _clip(self, request: ClipRequest) -> Message:
        held = {placement: framer.clip(request) for placement, framer in self._framers.items()}
        return MotionClip(id=request.id, sensors={key: samples for key, samples in held.items() if samples})
