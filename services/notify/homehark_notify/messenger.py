"""Decides who is told of each step of an incident, and puts it in the outbox."""

import logging
from collections.abc import Sequence
from typing import Any

from homehark_notify.choices import Choices
from homehark_notify.clock import Clock
from homehark_notify.incidents.incident import Incident, Stage
from homehark_notify.outbox import Call, Outbox
from homehark_notify.pushes import Pushes
from homehark_shared.config import Config
from homehark_shared.config.alerts import Carer
from homehark_shared.messages.envelope import Kind

log = logging.getLogger("homehark.notify")

FALL_EVENTS = (
    "fall_suspected",
    "fall_alarm",
    "fall_acknowledged",
    "fall_resolved",
    "fall_false_alarm",
    "fall_muted",
)
CRY_EVENTS = ("cry_started", "cry_ended", "cry_muted")
TEMPLATE_EVENTS = ("template_added", "template_refused", "template_removed")


class Messenger:
    def __init__(self, config: Config, clock: Clock, outbox: Outbox, choices: Choices) -> None:
        self.pushes = Pushes(config)
        self._config = config
        self._clock = clock
        self._outbox = outbox
        self._choices = choices
        self._names = config.names

    def describe(self, incident: Incident) -> dict[str, Any]:
        """An incident as integrators see it, in events and states."""
        described = {
            "id": incident.id,
            "kind": incident.kind,
            "stage": incident.stage,
            "why": incident.why,
            "room": self._names.get(incident.room or "", incident.room),
            "wearer": self._names.get(incident.wearer or "", incident.wearer),
            "heard_in": [self._names.get(room, room) for room in incident.heard],
            "started_at": incident.started_at.isoformat(),
            "confidence": round(incident.confidence, 2),
            "late": incident.late,
            "drill": incident.drill,
        }
        if incident.kind == "cry":
            described["reason"] = incident.reason
            if incident.stage != "crying":
                described["ended_at"] = self._clock.local(incident.end_s).isoformat(timespec="seconds")
                described["crying_s"] = round(incident.crying_s)
        return described

    def stage_changed(self, incident: Incident, before: Stage) -> None:
        if incident.kind == "cry":
            if incident.stage == "crying":
                self.event(incident, "cry_started")
            elif incident.stage == "muted" or before == "crying":
                self.event(incident, "cry_muted" if incident.stage == "muted" else "cry_ended")
            return
        self.event(incident, f"fall_{incident.stage}")
        if incident.stage == "suspected":
            self._call(self.pushes.question(incident, self._clock.now_s))
        elif incident.stage not in ("alarm", "muted") and before in ("suspected", "alarm", "acknowledged"):
            self._call(self.pushes.outcome(incident, self._clock.now_s))

    def offer_again(self, incident: Incident) -> None:
        """A button that was pressed while notify was down did nothing. An alarm repeats by itself."""
        if incident.due_s and incident.due_s > self._clock.now_s and incident.stage != "alarm":
            calls = self.pushes.question if incident.stage == "suspected" else self.pushes.outcome
            self._call(calls(incident, self._clock.now_s))

    def carers(self, kind: Kind, only: str | None = None) -> list[Carer]:
        return [one for one in self._config.carers if (one.id == only if only else kind in one.told_of)]

    def alarm(self, incident: Incident) -> None:
        """Each round reaches one more carer."""
        carers = self.carers("fall", incident.only_for)[: incident.rounds]
        incident.told = [carer.id for carer in carers]
        self._call(self.pushes.alarm(incident, carers, self._clock.now_s))

    def cry(self, episode: Incident) -> bool:
        """False while snoozed: an episode that outlasts the snooze is still pushed."""
        home = self._choices.home
        if home.snoozed_until_s > self._clock.now_s and not episode.drill:
            return False
        carers = self.carers("cry", episode.only_for)
        episode.told = [carer.id for carer in carers]
        self._call(self.pushes.cry(episode, carers, self._clock.now_s, critical=home.cry_breaks_dnd))
        return True

    def template(self, incident: Incident, event_type: str, text: str) -> None:
        self.event(incident, event_type, why=text)
        if event_type == "template_refused":
            line = f"The {incident.kind} of {incident.started_at:%H:%M} was {text}."
            self._call(self.pushes.notice("homehark", [line], self._clock.now_s, to_carers=False))

    def problems(self, lines: Sequence[str]) -> None:
        log.warning("notice: %s", "; ".join(lines))
        self._outbox.event(["home"], {"event_type": "problem", "problems": list(lines)}, self._clock.now_s)
        self._call(self.pushes.notice("homehark needs attention", lines, self._clock.now_s, to_carers=True))

    def event(self, incident: Incident, event_type: str, **extra: Any) -> None:
        payload = {"event_type": event_type, **self.describe(incident), **extra}
        where = ", ".join(filter(None, [payload["wearer"], payload["room"]])) or "home"
        log.info("%s %s (%s): %s", event_type, incident.id, where, payload["why"])
        devices = ["home"]
        # A room that listens only for cries has no fall events, even when a wearer fell there.
        rooms = [room for room in self._config.rooms if incident.kind in room.listen_for]
        devices += [f"room/{room.id}" for room in rooms if room.id == incident.room]
        devices += [f"wearer/{incident.wearer}"] if incident.wearer else []
        self._outbox.event(devices, payload, self._clock.now_s)

    def _call(self, calls: Sequence[Call]) -> None:
        for call in calls if self._config.home_assistant.url else ():
            self._outbox.call(call, self._clock.now_s)
