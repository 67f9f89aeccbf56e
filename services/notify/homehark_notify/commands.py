"""What people can ask for, the same from a phone's buttons, Home Assistant's entities and MQTT."""

import logging
import math

from homehark_notify.household import Household
from homehark_notify.incidents.falls import ANSWERS
from homehark_notify.incidents.incident import ANNOUNCED, Incident
from homehark_shared.errors import HomeharkError

log = logging.getLogger("homehark.notify")

MAX_PAYLOAD_BYTES = 255


def obey(home: Household, device: str, name: str, payload: str, who: str) -> None:
    """`device` is `home`, `room/<id>` or `wearer/<id>`. Raises HomeharkError for what cannot be done."""
    log.info("command from %s: %.120r %.40r %r", who, device, name, payload)
    kind, _, source = device.partition("/")
    if device == "home":
        _obey_home(home, name, payload, who)
    elif source not in home.health.sources or kind != ("wearer" if source in home.wearers else "room"):
        raise HomeharkError("there is no such room or wearer")
    elif name == "test":
        home.drill(source)
    elif name == "listening":
        home.choices.of(source).listening = _switch(payload)
        home.choices.save(source)
    elif kind == "room" and name in ("fall_sensitivity", "cry_sensitivity"):
        home.choices.of(source).sensitivity["fall" if name == "fall_sensitivity" else "cry"] = _percent(
            payload
        )
        home.choices.save(source)
    elif kind == "wearer" and name in ("record", "stop_recording"):
        diary = home.wearers[source].diary
        if name == "stop_recording" or payload.lower() in ("", "stop"):
            diary.stop()
        else:
            diary.start(payload, home.clock.local(home.clock.now_s))
    else:
        raise HomeharkError("there is no such command")


def _obey_home(home: Household, name: str, payload: str, who: str) -> None:
    now_s = home.clock.now_s
    chosen = None if payload.upper() in ("", "PRESS") else payload
    if name in ANSWERS:
        fitting = [one for one in home.journal.of("fall", "inactivity") if one.stage in ANSWERS[name]]
        home.falls.answer(_pick(fitting, chosen), name, who, now_s)
    elif name in ("not_a_fall", "not_a_cry"):
        kind = name.removeprefix("not_a_")
        incident = _pick(
            [one for one in home.journal.of(kind) if one.stage not in ("gathering", "muted")], chosen
        )
        if incident.taught:
            return
        if incident.stage == "false_alarm":
            home.journal.note(incident, f'{who} marked it "Not a {kind}"')
        else:
            home.journal.move(incident, "false_alarm", f'{who} marked it "Not a {kind}"')
        home.teaching.teach(incident)
    elif name == "undo":
        home.teaching.undo(chosen)
    elif name == "snooze":
        snoozing = payload.upper() != "OFF"
        home.choices.home.snoozed_until_s = now_s + home.config.cries.snooze_s if snoozing else 0.0
        home.choices.save()
    elif name == "cry_breaks_dnd":
        home.choices.home.cry_breaks_dnd = _switch(payload)
        home.choices.save()
    else:
        raise HomeharkError("there is no such command")


def _pick(newest_first: list[Incident], chosen: str | None) -> Incident:
    """One press answers one incident: the one named, else the newest, an open one before a closed one."""
    fitting = [incident for incident in newest_first if chosen in (None, incident.id)]
    if not fitting:
        raise HomeharkError("there is no incident that this applies to")
    return max(fitting, key=lambda incident: incident.stage in ANNOUNCED)


def _switch(payload: str) -> bool:
    if payload.upper() not in ("ON", "OFF"):
        raise HomeharkError("expected ON or OFF")
    return payload.upper() == "ON"


def _percent(payload: str) -> float:
    try:
        value = float(payload)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 100:
        raise HomeharkError("expected a number from 0 to 100")
    return value
