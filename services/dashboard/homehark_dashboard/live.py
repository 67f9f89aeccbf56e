"""The home as the bus shows it now, kept so that each browser is sent only what changed."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, get_args

from homehark_shared.bus import Bus, Received
from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import MISSED_S, Probe
from homehark_shared.messages.sound import SoundScores
from homehark_shared.topics import SERVICES, Medium, Stage


class Live:
    def __init__(self, config: Config, bus: Bus) -> None:
        self._bus = bus
        self._version = self._watchers = 0
        self._values: dict[str, tuple[int, Any]] = {}
        self._probes: dict[str, dict[Stage, tuple[Probe, float]]] = {
            source.id: {} for source in config.sources
        }
        self._online = False
        topics = bus.topics
        devices = [f"room/{room.id}" for room in config.rooms] + [
            f"wearer/{one.id}" for one in config.wearers
        ]
        for device in ["home", *devices]:
            bus.on_plain(topics.state(device), partial(self._on_state, device))
        bus.on_plain(topics.status, self._on_status)
        bus.on_plain(topics.event("home"), lambda _: self._set("events", self._version))
        for stage in SERVICES:
            for medium in get_args(Medium):
                bus.on(topics.probe(stage, medium, "+"), Probe, partial(self._on_probe, stage))

    @property
    def online(self) -> bool:
        return self._online and self._bus.connected

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Scores come every second for every busy room, so they are heard only while a page is open."""
        if not self._watchers:
            self._stop_scores = self._bus.on(
                self._bus.topics.data("scores", "sound", "+"), SoundScores, self._on_scores
            )
        self._watchers += 1
        try:
            yield
        finally:
            self._watchers -= 1
            if not self._watchers:
                self._stop_scores()

    def since(self, version: int) -> tuple[int, dict[str, Any]]:
        """The present version, and what has changed after the given one."""
        self._set("online", self.online)
        return self._version, {key: value for key, (at, value) in self._values.items() if at > version}

    def system(self) -> dict[str, Any]:
        now_s = time.monotonic()
        services = {"broker": self._bus.connected} | dict.fromkeys(SERVICES.values(), False)
        sources = {}
        for source, stages in self._probes.items():
            fresh = {stage: seen for stage, seen in stages.items() if now_s - seen[1] < MISSED_S}
            services |= {SERVICES[stage]: True for stage in fresh}
            if "frames" in fresh:
                probe, left_s = fresh["frames"]
                through, arrived_s = fresh.get("scores", (None, 0.0))
                lag_ms = None
                if through:  # While the newest probe is still on its way, its age so far is the least lag.
                    lag_ms = round(
                        1000 * max(0, (arrived_s if through.stamp == probe.stamp else now_s) - left_s)
                    )
                counts = {
                    "backlog_s": round(probe.backlog_s),
                    "resent": probe.resent,
                    "dropped": probe.dropped,
                }
                sources[source] = {"health": probe.health, "cause": probe.cause, "lag_ms": lag_ms} | counts
        return {"services": services | {"notify": self.online}, "sources": sources}

    def _set(self, key: str, value: Any) -> None:
        if key not in self._values or self._values[key][1] != value:
            self._version += 1
            self._values[key] = self._version, value

    def _on_status(self, received: Received) -> None:
        self._online = received.payload == b"online"

    def _on_state(self, device: str, received: Received) -> None:
        try:
            self._set(device, json.loads(received.payload or "{}"))
        except ValueError:
            raise HomeharkError("it is not JSON") from None

    def _on_scores(self, scores: SoundScores) -> None:
        if scores.stamp.source in self._probes:
            peaks = {kind: round(max(windows), 2) for kind, windows in scores.scores.items()}
            levels = {"level_dbfs": round(scores.level_dbfs), "floor_dbfs": round(scores.floor_dbfs)}
            self._set(f"sound/{scores.stamp.source}", peaks | levels | {"seq": scores.stamp.seq})

    def _on_probe(self, stage: Stage, probe: Probe) -> None:
        if probe.stamp.source in self._probes:
            self._probes[probe.stamp.source][stage] = probe, time.monotonic()
