"""What people can ask for, the same from a phone's buttons, Home Assistant's entities and MQTT."""

import logging
import math

from homehark_notify.household import Household
from homehark_notify.incidents.falls import ANSWERS
from homehark_notify.incidents.incident import Incident
from homehark_shared.config.section import slug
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
        raise HomeharkError("there is no such room or wearer; use its id, as in room/dads_bedroom")
    elif name == "test":
        carer = None if payload.upper() in ("", "PRESS") else slug(payload)
        if carer and carer not in [one.id for one in home.config.carers]:
            raise HomeharkError("there is no such carer")
        home.drill(source, carer)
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
    named = home.journal.recall(chosen.partition(" ")[0]) if chosen else None
    if name in ANSWERS:
        fitting = [one for one in home.journal.of("fall", "inactivity") if one.stage in ANSWERS[name]]
        home.falls.answer(_pick(fitting, chosen), name, who, now_s)
    elif name in ("not_a_fall", "not_a_cry"):
        _reject(home, _pick(_judgeable(home, name.removeprefix("not_a_")), chosen), who)
    elif name == "confirm":
        incident = _pick(_judgeable(home, "fall", "cry"), chosen)
        if incident.taught:
            home.teaching.undo(incident.id)
        home.labels.judge(incident, "confirmed", f"{who} confirmed that it was real")
    elif name == "reason":
        incident_id, _, reason = payload.rpartition(" ")
        home.labels.explain(_pick(_judgeable(home, "cry"), incident_id or None), reason.lower(), who)
    elif name == "undo":
        if undone := home.teaching.undo(chosen):
            home.labels.judge(undone, "", f"{who} took that back")
    elif name == "snooze":
        snoozing = named is not None or chosen is None or _switch(payload)  # A push's button names its cry.
        home.choices.home.snoozed_until_s = now_s + home.config.cries.snooze_s if snoozing else 0.0
        home.choices.save()
    elif name == "cry_breaks_dnd":
        home.choices.home.cry_breaks_dnd = _switch(payload)
        home.choices.save()
    else:
        raise HomeharkError("there is no such command")


def _judgeable(home: Household, *kinds: str) -> list[Incident]:
    return [one for one in home.journal.of(*kinds) if one.stage != "gathering"]


def _reject(home: Household, incident: Incident, who: str) -> None:
    if incident.taught:
        return
    why = f'{who} marked it "Not a {incident.kind}"'
    if incident.stage in ("false_alarm", "muted"):
        home.journal.note(incident, why)
    else:
        home.falls.dismiss(incident, why, home.clock.now_s)
    home.labels.judge(incident, "rejected")
    home.teaching.teach(incident)


def _pick(newest_first: list[Incident], chosen: str | None) -> Incident:
    """One press answers one incident: the one named, else the one that the entities show."""
    fitting = [incident for incident in newest_first if chosen in (None, incident.id)]
    if not fitting:
        raise HomeharkError("there is no incident that this applies to")
    return max(fitting, key=lambda incident: incident.urgency)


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
