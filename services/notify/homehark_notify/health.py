"""Watching the watcher: everything that is wrong just now, in a user's words."""

from collections.abc import Mapping

from homehark_notify.choices import Choices
from homehark_notify.context import Context
from homehark_notify.liveness import Liveness
from homehark_notify.storage.database import Database
from homehark_notify.watchdog import Concern, Lasting, Watchdog
from homehark_notify.wearer import WearerWatch
from homehark_shared.config import Config
from homehark_shared.messages.envelope import MISSED_S

NO_MOTION_S = 45.0
SOUND_BEHIND = "overloaded, so some sound is analysed late or skipped"
MOTION_BEHIND = "overloaded, so motion is analysed late"


class Health:
    def __init__(
        self,
        config: Config,
        database: Database,
        choices: Choices,
        wearers: Mapping[str, WearerWatch],
        started_s: float,
    ) -> None:
        self.sources = {source.id: Liveness() for source in config.sources}
        self.link_trouble: dict[str, str] = {}
        """Set by the link to Home Assistant, for each thing that fails there."""
        self._config = config
        self._database = database
        self._choices = choices
        self._wearers = wearers
        self._started_s = started_s
        self._names = config.names
        self._watchdog = Watchdog(database.table("settings", Lasting, prefix=Watchdog.PREFIX))

    def is_working(self, source: str, now_s: float) -> bool:
        """Whether a fall or a cry there would be noticed."""
        if not (self._choices.of(source).listening and self.sources[source].working(now_s)):
            return False
        wearer = self._wearers.get(source)
        return wearer is None or (wearer.watches_falls(now_s - NO_MOTION_S) and not wearer.fault(now_s))

    def is_cut_off(self, source: str, now_s: float) -> bool:
        liveness = self.sources.get(source)
        return liveness is not None and bool(liveness.broken_path(now_s) or liveness.is_behind)

    def any_watching(self, now_s: float) -> bool:
        return any(
            self.is_working(source, now_s) and (source not in self._wearers or self._wearers[source].worn)
            for source in self.sources
        )

    def problem(self, source: str, now_s: float) -> str:
        """What is wrong with a source. Right after a start, silence is not yet a problem."""
        liveness = self.sources[source]
        probe, starting = liveness.current(now_s), now_s - self._started_s < MISSED_S
        if (broken := liveness.broken_path(now_s)) and not starting:
            return broken
        if probe is None or probe.health == "off" or (probe.health == "connecting" and starting):
            return ""
        if source in self._wearers:
            return probe.cause or self._motion_trouble(source, now_s) or MOTION_BEHIND * liveness.is_behind
        return probe.cause or SOUND_BEHIND * liveness.is_behind

    def explain(self, source: str, now_s: float) -> str:
        trouble = self.problem(source, now_s) or self.sources[source].broken_path(now_s) or "it is not ready"
        return (
            f"{self._names[source]}: {trouble if self._choices.of(source).listening else 'listening is off'}"
        )

    def problems(self, now_s: float) -> list[str]:
        found = [self.explain(source, now_s) for source in self.sources if self.problem(source, now_s)]
        return [*found, *self._own_problems().values()]

    def review(self, context: Context, now_s: float) -> list[str]:
        """The lines of a notice, if one is due."""
        if now_s - self._started_s < MISSED_S:
            return []  # Or a restart would clear every problem's age, and notices would start over.
        soon_s = self._config.watchdog.notice_after_s
        unworn_s = self._config.watchdog.unworn_notice_after_h * 3600
        concerns = {key: Concern(text, soon_s) for key, text in self._own_problems().items()}
        for source, liveness in self.sources.items():
            unworn = source in self._wearers and self._wearers[source].worn is False
            unworn = unworn or context.charging(source, now_s)
            if not self._choices.of(source).listening:
                concerns[f"off/{source}"] = Concern(self.explain(source, now_s), soon_s)
            elif unworn and not liveness.broken_path(now_s):
                concerns[f"unworn/{source}"] = Concern(
                    f"{self._names[source]}: the sensor is not being worn", unworn_s
                )
            elif self.problem(source, now_s):
                concerns[f"source/{source}"] = Concern(self.explain(source, now_s), soon_s)
        return self._watchdog.review(concerns, now_s)

    def _motion_trouble(self, source: str, now_s: float) -> str:
        wearer = self._wearers[source]
        silent = wearer.silent(now_s - NO_MOTION_S) if now_s - self._started_s > NO_MOTION_S else []
        return wearer.fault(now_s) or (
            f"no usable motion is arriving from the {', '.join(silent)}" * bool(silent)
        )

    def _own_problems(self) -> dict[str, str]:
        own = {"storage": self._database.trouble, "damage": self._database.damage, **self.link_trouble}
        own["model"] = max((liveness.fault for liveness in self.sources.values()), default="")
        return {key: text for key, text in own.items() if text}
