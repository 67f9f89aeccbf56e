"""Keeps a fault in one stateful part from reaching the parts beside it."""

import logging
from collections.abc import Callable
from typing import Generic, TypeVar

log = logging.getLogger("homehark")

Part = TypeVar("Part")
Result = TypeVar("Result")


class Guarded(Generic[Part]):
    def __init__(self, name: str, start: Callable[[], Part]) -> None:
        self._name, self._start = name, start
        self._part: Part | None = None

    def call(self, step: Callable[[Part], Result], faults: list[str]) -> Result | None:
        """If the step fails, that is added to `faults`, and the part starts afresh next time."""
        try:
            self._part = self._part or self._start()
            return step(self._part)
        except Exception:
            log.exception("%s failed, and starts afresh", self._name)
            self._part = None
            faults.append(f"{self._name} failed; see the log")
            return None
