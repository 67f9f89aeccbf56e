"""What Home Assistant knows of the home. It can only ask more of a sound, and only while it is fresh."""

from collections.abc import Mapping

from homehark_notify.detect import Detection
from homehark_shared.config import Config
from homehark_shared.config.household import Room

FRESH_S = 30.0
"""How long a reading from Home Assistant holds."""
STUCK_S = 12 * 3600.0
"""An entity that has not changed for this long may be a dead tracker, or a TV that was unplugged."""
SURE = 0.8
"""A sound at least this certain alerts whatever the context."""

_AWAY = {"not_home", "away", "off", "0"}
_CHARGING = {"on", "charging", "full"}
_PLAYING = {"playing", "on"}


class Context:
    def __init__(self, config: Config) -> None:
        self._presence = config.presence
        self._mutes_falls = config.falls.mute_unsure
        self._chargers = {wearer.id: wearer.charging for wearer in config.wearers if wearer.charging}
        self._states: dict[str, str] = {}
        self._read_s = float("-inf")

    def update(self, states: Mapping[str, tuple[str, float]], now_s: float) -> None:
        """Each entity's state, and how many seconds ago it or an attribute last changed."""
        self._states = {entity: state.lower() for entity, (state, age_s) in states.items() if age_s < STUCK_S}
        self._read_s = now_s

    def nobody_home(self, now_s: float) -> bool:
        return bool(self._presence) and all(self._is_away(entity, now_s) for entity in self._presence)

    def tv_playing(self, room: Room, now_s: float) -> bool:
        return any(self._state(entity, now_s) in _PLAYING for entity in room.tv)

    def charging(self, wearer: str, now_s: float) -> bool:
        return self._state(self._chargers.get(wearer, ""), now_s) in _CHARGING

    def doubt(self, room: Room, sound: Detection, now_s: float) -> str:
        """Why a sound should raise nothing on its own, if there is a reason."""
        if sound.confidence >= SURE or (sound.kind == "fall" and not self._mutes_falls):
            return ""
        if self.tv_playing(room, now_s):
            return "an unsure sound while the TV was playing"
        return "an unsure sound while nobody was home" if self.nobody_home(now_s) else ""

    def _is_away(self, entity: str, now_s: float) -> bool:
        state = self._state(entity, now_s)
        in_another_zone = entity.startswith("person.") and state not in (
            "home",
            "unknown",
            "unavailable",
            None,
        )
        return state in _AWAY or in_another_zone

    def _state(self, entity: str, now_s: float) -> str | None:
        return self._states.get(entity) if now_s - self._read_s < FRESH_S else None
