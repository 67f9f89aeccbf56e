"""Listens to one source for a while, and says what it finds."""

from abc import ABC, abstractmethod
from contextlib import aclosing
from typing import Any

import numpy as np

from homehark_capture.motion import MotionStream
from homehark_capture.sources.supervisor import Feed, Trouble
from homehark_shared.arrays import Pcm
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Probe
from homehark_shared.messages.motion import Samples

Finding = tuple[bool, str]
"""Whether it is well, and what was found or what to change."""

QUIETEST_DBFS = -90.0
TOO_LOUD_DBFS = -15.0
BAR_CELLS = 30
HELD_BY_CAPTURE = ("already in use", "another program is using it")
"""Otherwise a running capture does not speak for a source unasked: it may be running on an older config."""


class Meter(ABC):
    def __init__(self, source: str, name: str, feed: Feed[Any]) -> None:
        self.source, self.name = source, name
        self._feed = feed
        self._trouble: Trouble | None = Trouble("connecting", "waiting for the device")

    async def run(self) -> None:
        async with aclosing(self._feed):
            async for item in self._feed:
                if isinstance(item, Trouble):
                    self._trouble = item
                    continue
                try:
                    if self._measure(item):
                        self._trouble = None
                except HomeharkError as error:
                    self._trouble = Trouble("failed", str(error))

    def now(self) -> str:
        return self._trouble.cause if self._trouble else self._reading()

    def finding(self, probe: Probe | None, *, trust_capture: bool) -> Finding:
        if not self._trouble:
            well, text = self._verdict()
        elif probe and (trust_capture or any(words in self._trouble.cause for words in HELD_BY_CAPTURE)):
            level = "" if probe.level_dbfs is None else f", at {probe.level_dbfs:.0f} dBFS"
            well = probe.health == "ok" and not probe.cause
            text = f"the running capture service reports: {probe.cause or probe.health}{level}"
        elif self._trouble.health == "connecting":
            well, text = False, "nothing has arrived yet; check the device, or listen longer with --seconds"
        else:
            well, text = False, self._trouble.cause
        if not well and probe and probe.health == "ok" and not probe.cause and self._trouble:
            text += " (the running capture gets it: an older config, or a device with one client?)"
        return well, f"{self.name}: {text}"

    @abstractmethod
    def _measure(self, item: Any) -> bool:
        """Returns whether there is now something to show."""

    @abstractmethod
    def _reading(self) -> str: ...

    @abstractmethod
    def _verdict(self) -> Finding: ...


class SoundMeter(Meter):
    def __init__(self, source: str, name: str, feed: Feed[Pcm]) -> None:
        super().__init__(source, name, feed)
        self._levels_dbfs: list[float] = []

    def _measure(self, item: Pcm) -> bool:
        self._levels_dbfs.append(20 * np.log10(max(item.std(), 0.01) / 32768))
        return True

    def _reading(self) -> str:
        level_dbfs = max(self._levels_dbfs[-1], QUIETEST_DBFS)
        cells = round(BAR_CELLS * (1 - level_dbfs / QUIETEST_DBFS))
        return f"{'#' * cells:.<{BAR_CELLS}} {level_dbfs:4.0f} dBFS"

    def _verdict(self) -> Finding:
        quietest, loudest = min(self._levels_dbfs), max(self._levels_dbfs)
        if loudest < QUIETEST_DBFS:
            return False, "only digital silence arrives; unmute the microphone or turn its gain up"
        levels = f"sound arrives, from {max(quietest, QUIETEST_DBFS):.0f} to {loudest:.0f} dBFS"
        if quietest > TOO_LOUD_DBFS:
            return False, f"{levels}, which is never quiet; turn the gain down, or check `bits`"
        return True, levels


class MotionMeter(Meter):
    def __init__(self, source: str, name: str, feed: Feed[Samples]) -> None:
        super().__init__(source, name, feed)
        self._stream = MotionStream()
        self._times_s: list[float] = []
        self._latest = ""

    def _measure(self, item: Samples) -> bool:
        if settled := self._stream.push(item):
            self._times_s = [*self._times_s[-1000:], *settled.time_s]
            gyroscope = "no gyroscope" if settled.gyro is None else "with a gyroscope"
            self._latest = f"{np.linalg.norm(settled.acc, axis=1).mean():.1f} m/s², {gyroscope}"
        return settled is not None and len(self._times_s) > 1

    def _reading(self) -> str:
        return f"{(len(self._times_s) - 1) / (self._times_s[-1] - self._times_s[0]):.0f} Hz, {self._latest}"

    def _verdict(self) -> Finding:
        return True, f"motion arrives at {self._reading()}"
