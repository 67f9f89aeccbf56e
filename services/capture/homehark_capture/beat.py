"""The moments at which all rooms do their work together.

Code that has slept runs several times slower, until the CPU's caches hold it again. Rooms that wake together,
and pass each stage together, share that cost.
"""

import asyncio
import math
import time
from dataclasses import dataclass
from typing import Self

LATE_S = 0.05
"""Whatever is ready this soon after a beat still belongs to it."""


@dataclass(frozen=True)
class Beat:
    period_s: float = 0.0
    """With none, nothing waits."""

    @classmethod
    def of(cls, rooms: int) -> Self:
        """A few rooms have little to share. Many get more beats, so that no frame waits behind too many."""
        return cls(0.0 if rooms < 5 else 0.5 if rooms <= 24 else 0.25 if rooms <= 48 else 0.125)

    def after(self, time_s: float) -> float:
        """The first beat from this time on, by `time.monotonic`."""
        return math.ceil(time_s / self.period_s) * self.period_s if self.period_s else time_s

    async def join(self) -> None:
        """Wait for the next beat, unless one is under way."""
        now_s = time.monotonic()
        if (wait_s := self.after(now_s - LATE_S) - now_s) > 0:
            await asyncio.sleep(wait_s)
