"""The words and buttons that reach phones and speakers."""

from collections.abc import Sequence
from typing import Any

from homehark_notify.incidents.incident import Incident
from homehark_notify.outbox import Call
from homehark_shared.config import Config
from homehark_shared.config.alerts import Carer, Resident
from homehark_shared.config.section import Named, slug

PUSH_LIFE_S = 86400.0
CRY_LIFE_S = 1800.0
SPEECH_LIFE_S = 120.0

_UNANSWERED = "If nobody answers, the alarm will be raised."
_BUTTONS = {
    "im_ok": "I'm OK",
    "help": "I need help",
    "acknowledge": "I'm on it",
    "resolve": "Resolved",
    "dismiss": "Dismiss",
    "not_a_fall": "Not a fall",
    "not_a_cry": "Not a cry",
    "snooze": "Snooze",
}
_CRITICAL = {
    "push": {"sound": {"name": "default", "critical": 1, "volume": 1.0}},  # iOS
    "channel": "alarm_stream",  # Android
    "sticky": True,
}


class Pushes:
    """Builds calls; sending them is the outbox's job."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._names = config.names
        self._household = slug(config.mqtt.prefix)

    def read_button(self, action: str) -> tuple[str, str, str] | None:
        """The command, incident and person's name behind a tapped button, if it is one of ours.

        They ride in the action itself, as iOS and Android echo nothing else in common.
        """
        household, *parts = action.lower().split(":")
        if household != self._household or len(parts) != 3:
            return None
        people: list[Named] = [*self._config.residents, *self._config.carers]
        return parts[0], parts[1], next((one.name for one in people if one.id == parts[2]), "someone")

    def question(self, incident: Incident, now_s: float) -> list[Call]:
        """The check on the residents, by phone and speaker."""
        text = f"{self._what(incident)} {_UNANSWERED}"
        calls = [
            self._push(resident, incident, "Are you OK?", text, ["im_ok", "help"], now_s, critical=True)
            for resident in self._residents(incident)
        ]
        spoken = "This is only a test. " * incident.drill + f"Are you OK? {_UNANSWERED}"
        for speaker in self._config.falls.speakers:
            if speaker.startswith("assist_satellite."):
                action, data = "assist_satellite.announce", {"entity_id": speaker}
            else:
                action, data = "tts.speak", {"media_player_entity_id": speaker}
            calls.append(Call(action, data | {"message": spoken}, now_s + SPEECH_LIFE_S))
        return calls

    def alarm(self, incident: Incident, carers: Sequence[Carer], now_s: float) -> list[Call]:
        title = "Fall alarm" if incident.kind == "fall" else "No sign of life"
        text = f"{self._what(incident)} {_sentence(incident.why)}"
        buttons = ["acknowledge", "dismiss", *self._teachable(incident)]
        if not carers:
            return self.notice("Drill: " * incident.drill + title, [text], now_s, to_carers=False) * (
                incident.rounds == 1
            )
        return [self._push(carer, incident, title, text, buttons, now_s, critical=True) for carer in carers]

    def outcome(self, incident: Incident, now_s: float) -> list[Call]:
        """Everyone who was called hears how it went, and the question leaves the residents' phones."""
        buttons = ["resolve", *self._teachable(incident)] if incident.stage == "acknowledged" else []
        title, text = _sentence(incident.why), self._what(incident)
        calls = [
            self._push(carer, incident, title, text, buttons, now_s)
            for carer in self._config.carers
            if carer.id in incident.told
        ]
        for resident in self._residents(incident):
            if incident.stage == "acknowledged":
                calls.append(self._push(resident, incident, "Help is coming", title, ["im_ok"], now_s))
            elif str(resident.phone).startswith("mobile_app_") and resident.id not in incident.told:
                data = {"message": "clear_notification", "data": {"tag": incident.id}}
                calls.append(Call(f"notify.{resident.phone}", data, now_s + PUSH_LIFE_S))
        return calls

    def cry(self, episode: Incident, carers: Sequence[Carer], now_s: float, *, critical: bool) -> list[Call]:
        text = f"{self._name(episode.room)}, since {episode.started_at:%H:%M}."
        if episode.reason != "unknown":
            text += f" It sounds like {episode.reason}."
        buttons = ["snooze", "not_a_cry"]
        return [
            self._push(carer, episode, "A baby is crying", text, buttons, now_s, critical=critical)
            for carer in carers
        ]

    def notice(self, title: str, lines: Sequence[str], now_s: float, *, to_carers: bool) -> list[Call]:
        data = {"title": title, "message": "\n".join(lines)}
        actions = [f"notify.{carer.phone}" for carer in self._config.carers if to_carers]
        return [
            Call(action, data, now_s + PUSH_LIFE_S) for action in ["notify.persistent_notification", *actions]
        ]

    def _push(
        self,
        person: Resident | Carer,
        incident: Incident,
        title: str,
        text: str,
        buttons: Sequence[str],
        now_s: float,
        *,
        critical: bool = False,
    ) -> Call:
        extras: dict[str, Any] = {
            "tag": incident.id,
            "ttl": 0,
            "priority": "high",
            **(_CRITICAL if critical else {}),
        }
        # An answer closes the incident for the whole home, so whoever gives it must know that it does.
        for_all = len(self._config.residents) > 1 and not self._wearing(incident)
        titles = _BUTTONS | ({"im_ok": "Everyone is OK"} if for_all else {})
        extras["actions"] = [
            {"action": f"{self._household}:{button}:{incident.id}:{person.id}", "title": titles[button]}
            for button in buttons
        ]
        data = {"title": "Drill: " * incident.drill + title, "message": text, "data": extras}
        return Call(
            f"notify.{person.phone}", data, now_s + (CRY_LIFE_S if incident.kind == "cry" else PUSH_LIFE_S)
        )

    def _residents(self, incident: Incident) -> list[Resident]:
        """The wearer alone, when it is known who fell."""
        everyone = self._config.residents
        return [one for one in self._wearing(incident) or everyone if one.phone and not incident.only_for]

    def _wearing(self, incident: Incident) -> list[Resident]:
        return [resident for resident in self._config.residents if resident.id == incident.wearer]

    def _what(self, incident: Incident) -> str:
        if incident.kind == "inactivity":
            return f"No movement or household sound since {incident.started_at:%A %H:%M}."
        who = self._name(incident.wearer) if incident.wearer else "Someone"
        where = f" ({self._name(incident.room)})" if incident.room else ""
        late = ", reported late" if incident.late else ""
        return f"{who} may have fallen at {incident.started_at:%H:%M}{where}{late}."

    def _name(self, source: str | None) -> str:
        return self._names.get(source or "", str(source))

    @staticmethod
    def _teachable(incident: Incident) -> list[str]:
        return ["not_a_fall"] if incident.heard and not incident.wearer else []


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
