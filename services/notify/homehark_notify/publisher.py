"""Keeps the broker's retained topics equal to the household's picture, and publishes events."""

import json
import math
import time
from typing import Any

from homehark_notify.home_assistant.discovery import discovery_payloads
from homehark_notify.household import Household
from homehark_notify.states import State, device_states
from homehark_notify.storage.database import Database
from homehark_shared.bus import Bus
from homehark_shared.messages.envelope import Probe, Settings

REFRESH_S = 20.0
"""Unchanged states are repeated, so that Home Assistant can tell a calm notify from a hung one."""
SETTLE_S = 1.0
"""After connecting, probes get this long to arrive, so that a restart does not flash "unavailable" twice."""


class Publisher:
    def __init__(self, home: Household, bus: Bus, database: Database) -> None:
        self._home, self._bus = home, bus
        self._discovery = discovery_payloads(home.config)
        self._announced = database.table("settings", dict[str, str], prefix="discovery/")
        self._devices = database.table("settings", list[str], prefix="devices")
        self._settings: dict[str, Settings] = {}
        self._serial = time.time_ns()
        self._corrected_s: dict[str, float] = {}
        self._states: dict[str, tuple[State, float]] = {}
        self._states_s = 0.0
        self._online_at_s: float | None = None

    def start_over(self) -> None:
        """The broker is back, and may know nothing."""
        self._settings = {}
        self._publish_settings()
        self.repeat(SETTLE_S)

    def repeat(self, after_s: float = 0.0) -> None:
        """Say everything again, as for a Home Assistant that has just started."""
        self._states = {}
        self._online_at_s = max(self._online_at_s or 0.0, self._home.clock.now_s + after_s)
        self._discover()

    def publish(self, *, changed: bool) -> None:
        """Call it after saving, so that nothing is told that a crash could take back."""
        home, bus, now_s = self._home, self._bus, self._home.clock.now_s
        if not bus.connected:
            return
        if changed or now_s - self._states_s >= 1:
            self._publish_settings()
        self._acknowledge(now_s)
        if self._online_at_s is not None and now_s < self._online_at_s:
            return
        if changed or self._online_at_s or now_s - self._states_s >= 1:
            self._publish_states(now_s)
        if self._online_at_s:
            self._online_at_s = None
            bus.publish(bus.topics.status, "online", retain=True)
        if events := list(home.outbox.take_events()):
            home.save()
            for event in events:
                for device in event.devices:
                    bus.publish(bus.topics.event(device), json.dumps(event.payload))

    def check(self, probe: Probe) -> None:
        """Tell capture again if it follows other settings than ours, as after a lost or replayed message."""
        source, now_s = probe.stamp.source, self._home.clock.now_s
        sent = self._settings.get(source)
        if sent and (probe.serial, probe.stamp.ticket) != (sent.serial, sent.ticket):
            self._serial = max(self._serial, probe.serial)
            if now_s - self._corrected_s.get(source, 0.0) >= 1:
                self._corrected_s[source] = now_s
                self._send_settings(source, sent.listening)

    def _acknowledge(self, now_s: float) -> None:
        if acks := self._home.receipts.acks(now_s):
            wanted_from_s = self._home.evidence.wanted_from_s()
            for source, ack in acks:
                ack.wanted_from_s = wanted_from_s.get((source, ack.boot), math.inf)
                self._bus.send(self._bus.topics.control(source), ack)

    def _publish_settings(self) -> None:
        for source in self._home.health.sources:
            sent, listening = self._settings.get(source), self._home.choices.of(source).listening
            if not sent or (sent.ticket, sent.listening) != (self._home.receipts.ticket, listening):
                self._send_settings(source, listening)

    def _send_settings(self, source: str, listening: bool) -> None:
        self._serial += 1
        self._settings[source] = Settings(
            ticket=self._home.receipts.ticket, listening=listening, serial=self._serial
        )
        self._bus.send(self._bus.topics.settings(source), self._settings[source], retain=True)

    def _publish_states(self, now_s: float) -> None:
        self._states_s = now_s
        for device, state in device_states(self._home).items():
            last, last_s = self._states.get(device, (None, 0.0))
            if state != last or now_s - last_s >= REFRESH_S:
                self._states[device] = state, now_s
                self._bus.publish(self._bus.topics.state(device), json.dumps(state), retain=True)
        self._clear_departed()

    def _discover(self) -> None:
        """Home Assistant drops an entity only when told to, so what was announced before is remembered."""
        for key in self._announced.rows.keys() - {f"discovery/{topic}" for topic in self._discovery}:
            self._bus.publish(key.removeprefix("discovery/"), "", retain=True)
            self._announced.delete(key)
        for topic, payload in self._discovery.items():
            platforms = {key: component["platform"] for key, component in payload["components"].items()}
            before = self._announced.rows.get(f"discovery/{topic}", {})
            gone: dict[str, Any] = {
                key: {"platform": before[key]} for key in before.keys() - platforms.keys()
            }
            if gone:
                self._bus.publish(topic, json.dumps(payload | {"components": payload["components"] | gone}))
            self._bus.publish(topic, json.dumps(payload), retain=True)
            if platforms != before:
                self._announced.put(f"discovery/{topic}", platforms)

    def _clear_departed(self) -> None:
        """A room that left the config must not stay "clear" on the broker, nor its microphone on."""
        if (before := self._devices.rows.get("devices", [])) == list(self._states):
            return
        for device in set(before) - self._states.keys():
            self._bus.publish(self._bus.topics.state(device), "", retain=True)
            if (source := device.partition("/")[2]) not in self._settings:
                self._send_settings(source, listening=False)
        self._devices.put("devices", list(self._states))
