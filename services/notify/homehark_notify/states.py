"""Each device's state as plain JSON. A value that cannot be known just now is null, never "clear"."""

from collections.abc import Sequence
from typing import Any

from homehark_notify.detect import DEFAULT_SENSITIVITY
from homehark_notify.detect.sound import threshold
from homehark_notify.household import Household
from homehark_notify.incidents.incident import Incident
from homehark_shared.config.household import Room, Wearer

State = dict[str, Any]


def device_states(home: Household) -> dict[str, State]:
    falls = [incident for incident in home.journal.of("fall", "inactivity") if incident.is_open]
    falls.sort(key=lambda incident: -incident.urgency)
    cries: dict[str | None, list[Incident]] = {}
    for episode in home.journal.of("cry"):
        if episode.stage in ("crying", "ended"):
            cries.setdefault(episode.room, []).append(episode)
    return {
        "home": _home(home, falls),
        **{f"room/{room.id}": _room(home, room, falls, cries.get(room.id, [])) for room in home.config.rooms},
        **{f"wearer/{wearer.id}": _wearer(home, wearer, falls) for wearer in home.config.wearers},
    }


def _home(home: Household, falls: Sequence[Incident]) -> State:
    problems = home.health.problems(home.clock.now_s)
    return {
        "alarm": any(incident.stage in ("alarm", "acknowledged") for incident in falls),
        "stage": falls[0].stage if falls else "clear",
        "incident": home.messenger.describe(falls[0]) if falls else {},
        "problem": bool(problems),
        "problems": problems,
        "snooze": home.choices.home.snoozed_until_s > home.clock.now_s,
        "cry_breaks_dnd": home.choices.home.cry_breaks_dnd,
    }


def _source(home: Household, source: str) -> State:
    now_s = home.clock.now_s
    probe = home.health.sources[source].current(now_s)
    problem = home.health.problem(source, now_s)
    return {
        "listening": home.choices.of(source).listening,
        "connected": None if probe is None or probe.health == "off" else probe.health in ("ok", "silent"),
        "problem": bool(problem),
        "cause": problem,
    }


def _incident(home: Household, kind: str, source: str, open_ones: Sequence[Incident]) -> State:
    """An open incident stays on even if its room then goes deaf."""
    if open_ones:
        return {kind: True, f"{kind}_incident": home.messenger.describe(open_ones[0])}
    return {kind: False if home.health.is_working(source, home.clock.now_s) else None, f"{kind}_incident": {}}


def _room(home: Household, room: Room, falls: Sequence[Incident], cries: Sequence[Incident]) -> State:
    state = _source(home, room.id)
    probe = home.health.sources[room.id].current(home.clock.now_s)
    for key in ("level_dbfs", "floor_dbfs"):
        level = getattr(probe, key, None)
        state[key] = None if level is None else round(level)
    state["templates"] = home.teaching.count(room.id)
    for kind in room.listen_for:
        sensitivity = home.choices.of(room.id).sensitivity.get(kind, DEFAULT_SENSITIVITY)
        state |= {f"{kind}_sensitivity": sensitivity, f"{kind}_threshold": threshold(sensitivity)}
    if "fall" in room.listen_for:
        state |= _incident(home, "fall", room.id, [fall for fall in falls if fall.room == room.id])
    if "cry" in room.listen_for:
        state |= _incident(home, "cry", room.id, [cry for cry in cries if cry.stage == "crying"])
        today = home.clock.local(home.clock.now_s).date()
        todays = [cry for cry in cries if cry.started_at.date() == today and not cry.drill]
        state["cries_today"] = len(todays)
        state["crying_minutes_today"] = round(sum(cry.crying_s for cry in todays) / 60, 1)
    return state


def _wearer(home: Household, wearer: Wearer, falls: Sequence[Incident]) -> State:
    now_s = home.clock.now_s
    own_falls = [fall for fall in falls if fall.wearer == wearer.id]
    watched = home.wearers[wearer.id].state(now_s, home.clock.local(now_s))
    return _source(home, wearer.id) | _incident(home, "fall", wearer.id, own_falls) | watched
