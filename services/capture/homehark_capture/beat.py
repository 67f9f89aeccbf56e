"""The moments at which all rooms do their work together.

Code that has slept runs several times slower, until the CPU's caches hold it again. Rooms that wake together,
and pass each stage together, share that cost.
"""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from typing import Self

READING_S = 0.02
"""How long the rooms of one beat may take to read their sound, before the rest go on without waiting."""
LATE_S = 0.05
"""Whatever is ready this soon after a beat still belongs to it."""


class Beat:
    """Threads that run at once, on several cores, spend more on passing the interpreter between them than on
    their work. So within a beat the readers take turns, and the event loop comes after them."""

    def __init__(self, period_s: float = 0.0) -> None:
        """With no period, nothing waits."""
        self.period_s = period_s
        self._turn, self._handing = threading.Lock(), threading.Lock()
        self._reader: int | None = None
        self._handed: list[Callable[[], None]] = []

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

    def take_turn(self) -> None:
        if self.period_s and self._turn.acquire(timeout=READING_S):
            self._reader = threading.get_ident()

    def end_turn(self) -> None:
        """If this thread has it."""
        if self._reader == threading.get_ident():
            self._reader = None
            self._turn.release()

    def hand(self, loop: asyncio.AbstractEventLoop, callback: Callable[[], None]) -> None:
        """From a reader's thread: have the loop call this, once the other readers have had their turns."""
        with self._handing:
            self._handed.append(callback)
            is_first = len(self._handed) == 1
        if is_first:
            loop.call_soon_threadsafe(loop.call_later, min(READING_S, self.period_s), self._call_handed)

    def _call_handed(self) -> None:
        with self._handing:
            handed, self._handed = self._handed, []
        for callback in handed:
            callback()
