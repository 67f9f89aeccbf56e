"""Every entity, as a table. Each reads one key of its device's JSON state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from homehark_notify.messenger import CRY_EVENTS, FALL_EVENTS, TEMPLATE_EVENTS
from homehark_shared.config import Config
from homehark_shared.config.household import Room, Wearer
from homehark_shared.messages import actions, activity


@dataclass(frozen=True)
class Entity:
    platform: str
    key: str
    """The end of its entity id, the name of its command, and by default the state's key that it shows."""
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    value: str = ""
    """A Jinja expression over the state, `s`, in place of `s.<key>`."""
    attributes: str = ""
    may_be_unknown: bool = False
    """Whether null means "nothing yet" rather than "unavailable"."""


def _icon(name: str) -> dict[str, str]:
    return {"icon": f"mdi:{name}"}


def _events(types: Sequence[str]) -> Entity:
    return Entity("event", "incident", "Incident", {"event_types": list(types)} | _icon("bell-ring"))


def _sensitivity(kind: str) -> Entity:
    options = _CONFIG | _icon("tune") | {"min": 0, "max": 100, "step": 5, "mode": "slider"}
    return Entity("number", f"{kind}_sensitivity", f"{kind.capitalize()} sensitivity", options)


_CONFIG = {"entity_category": "config"}
_DIAGNOSTIC = {"entity_category": "diagnostic"}
_OPTIONAL = _DIAGNOSTIC | {"enabled_by_default": False}
_DBFS = {"unit_of_measurement": "dBFS", "state_class": "measurement", "suggested_display_precision": 0}
_MINUTES = {"device_class": "duration", "unit_of_measurement": "min"}
_DAILY = {"state_class": "total_increasing"}
_CONNECTIVITY = _DIAGNOSTIC | {"device_class": "connectivity"}

_FALL = Entity("binary_sensor", "fall", "Fall", {"device_class": "safety"}, attributes="s.fall_incident")
_EVERY_SOURCE = (
    Entity("switch", "listening", "Listening", _icon("ear-hearing")),
    Entity(
        "binary_sensor",
        "problem",
        "Problem",
        _DIAGNOSTIC | {"device_class": "problem"},
        attributes="{'cause': s.cause}",
    ),
    Entity("button", "test", "Test", _DIAGNOSTIC | _icon("bell-check")),
)
_ROOM = (
    Entity("binary_sensor", "microphone", "Microphone", _CONNECTIVITY, value="s.connected"),
    Entity("sensor", "level", "Level", _DBFS | _icon("waveform"), value="s.level_dbfs"),
    Entity("sensor", "floor", "Noise floor", _DBFS | _OPTIONAL, value="s.floor_dbfs"),
    Entity("sensor", "templates", "Sounds ignored", _DIAGNOSTIC | _icon("volume-mute")),
)
_ROOM_BY_KIND = {
    "fall": (_FALL, _sensitivity("fall")),
    "cry": (
        Entity("binary_sensor", "cry", "Cry", {"device_class": "sound"}, attributes="s.cry_incident"),
        Entity("sensor", "cries_today", "Cries today", _DAILY | _icon("counter")),
        Entity("sensor", "crying_today", "Crying today", _MINUTES | _DAILY, value="s.crying_minutes_today"),
        _sensitivity("cry"),
    ),
}
_ACTIVITY = (
    _FALL,
    Entity(
        "sensor",
        "activity",
        "Activity",
        {"device_class": "enum", "options": list(activity.ACTIVITIES)} | _icon("walk"),
        attributes="{'confidence': s.activity_confidence}",
    ),
    Entity("sensor", "still", "Time still", _MINUTES, value="s.still_minutes"),
    Entity("binary_sensor", "worn", "Worn", _icon("watch")),
)
_ACTIONS = (
    Entity(
        "sensor",
        "action",
        "Action",
        _icon("human-handsup"),
        attributes="{'confidence': s.action_confidence, 'missing_sensors': s.missing}",
    ),
    Entity(
        "sensor",
        "actions_today",
        "Actions today",
        _MINUTES | _DAILY,
        value="s.minutes_today.values() | sum | round(1)",
        attributes="s.minutes_today",
    ),
    Entity(
        "sensor",
        "last_meal",
        "Last meal",
        {"device_class": "timestamp"} | _icon("silverware"),
        may_be_unknown=True,
    ),
    Entity(
        "text",
        "record",
        "Record action",
        _CONFIG | _icon("record-rec") | {"max": 60},
        value="s.recording or ''",
    ),
    Entity("button", "stop_recording", "Stop recording", _CONFIG | _icon("stop")),
)
_HOME = (
    Entity("binary_sensor", "alarm", "Alarm", {"device_class": "safety"}, attributes="s.incident"),
    Entity(
        "sensor",
        "stage",
        "Stage",
        {"device_class": "enum", "options": ["clear", "suspected", "alarm", "acknowledged"]}
        | _icon("alarm-light"),
        attributes="s.incident",
    ),
    Entity(
        "binary_sensor",
        "problem",
        "Problem",
        {"device_class": "problem"},
        attributes="{'problems': s.problems}",
    ),
    _events([*FALL_EVENTS, *CRY_EVENTS, *TEMPLATE_EVENTS, "problem"]),
    Entity("button", "undo", "Undo last template", _CONFIG | _icon("undo")),
)
_HOME_BY_KIND = {
    "fall": (
        Entity("button", "im_ok", "I'm OK", _icon("thumb-up")),
        Entity("button", "help", "I need help", _icon("hand-wave")),
        Entity("button", "acknowledge", "Acknowledge", _icon("run-fast")),
        Entity("button", "resolve", "Resolve", _icon("check")),
        Entity("button", "dismiss", "Dismiss", _icon("close")),
        Entity("button", "not_a_fall", "Not a fall", _icon("school")),
    ),
    "cry": (
        Entity("button", "not_a_cry", "Not a cry", _icon("school")),
        Entity("switch", "snooze", "Snooze cry pushes", _icon("sleep")),
        Entity("switch", "cry_breaks_dnd", "Cries break Do Not Disturb", _CONFIG | _icon("bell-alert")),
    ),
}


def home_entities(config: Config) -> list[Entity]:
    return [*_HOME, *(entity for kind in sorted(config.kinds) for entity in _HOME_BY_KIND[kind])]


def room_entities(room: Room) -> list[Entity]:
    kinds = sorted(set(room.listen_for))
    events = [event for kind in kinds for event in (FALL_EVENTS if kind == "fall" else CRY_EVENTS)]
    by_kind = [entity for kind in kinds for entity in _ROOM_BY_KIND[kind]]
    return [*by_kind, _events([*events, *TEMPLATE_EVENTS]), *_ROOM, *_EVERY_SOURCE]


def wearer_entities(wearer: Wearer) -> list[Entity]:
    placements = [sensor.placement for sensor in wearer.sensors]
    entities = [_events([*FALL_EVENTS, *TEMPLATE_EVENTS]), *_EVERY_SOURCE]
    entities.append(Entity("binary_sensor", "connected", "Connected", _CONNECTIVITY))
    if set(placements) & set(activity.PLACEMENTS):
        entities += _ACTIVITY
    if set(placements) & set(actions.PLACEMENTS):
        entities += _ACTIONS
        entities += [
            Entity(
                "sensor",
                f"{action}_today",
                f"{_words(action)} today",
                _MINUTES | _DAILY | {"enabled_by_default": False},
                f"s.minutes_today.get('{action}', 0)",
            )
            for action in actions.SHIPPED_ACTIONS
        ]
    for angle in actions.angles_from(placements):
        degrees = _OPTIONAL | {"unit_of_measurement": "°"}
        entities.append(Entity("sensor", angle, _words(angle), degrees, f"s.angles_deg.get('{angle}')"))
        entities += [
            Entity(
                "sensor",
                f"{move}_count",
                f"{_words(move)} count",
                _OPTIONAL | _DAILY,
                f"s.movements_today.get('{move}', 0)",
            )
            for move in actions.MOVEMENTS[angle]
        ]
    return entities


def _words(key: str) -> str:
    return key.replace("_", " ").capitalize()
