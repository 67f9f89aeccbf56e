"""Where a device that pushes its data leaves it, within limits of size and rate."""

import asyncio
import time
from collections.abc import Callable, Iterable
from typing import Generic

from homehark_capture.sources.supervisor import Feed, T, Trouble, log
from homehark_shared.errors import HomeharkError

MAX_MESSAGE_BYTES = 4_000_000
MAX_BYTES_PER_S = 1_000_000
MAX_MESSAGES_PER_S = 500
BURST_S = 8.0
"""This many seconds' allowance may come at once."""
MAX_WAITING = 10_000
COLLECT_EVERY_S = 0.25
PATIENCE_S = (5.0, 60.0)
"""A device has stalled after two and a half of its own pauses, but within these bounds."""


class TooFast(HomeharkError):
    pass


class Allowance:
    """One device's limits of size and rate."""

    def __init__(self) -> None:
        self._spent_until_s = 0.0

    def charge(self, size: int, now_s: float) -> None:
        if size > MAX_MESSAGE_BYTES:
            raise HomeharkError(f"the message is larger than {MAX_MESSAGE_BYTES:,} bytes")
        until_s = max(self._spent_until_s, now_s) + max(size / MAX_BYTES_PER_S, 1 / MAX_MESSAGES_PER_S)
        if until_s > now_s + BURST_S:
            raise TooFast(f"more than {MAX_MESSAGES_PER_S} messages or {MAX_BYTES_PER_S:,} bytes a second")
        self._spent_until_s = until_s


class Inbox(Generic[T]):
    def __init__(self, name: str, read: Callable[[bytes, float], Iterable[T]]) -> None:
        """`read` turns a message and its time of arrival into items. `name` reads as "on <name>"."""
        self._name = name
        self._read = read
        self._items: list[T] = []
        self._refusal: str | None = None
        self._allowance = Allowance()
        self.posted_s = 0.0

    def put(self, payload: bytes) -> HomeharkError | None:
        """Returns why the message was refused, for senders that can be told."""
        now_s = self.posted_s = time.monotonic()
        try:
            self._allowance.charge(len(payload), now_s)
            if len(self._items) > MAX_WAITING:
                raise TooFast("capture is not keeping up")
            self._items += self._read(payload, now_s)
        except HomeharkError as error:
            self._refusal = str(error)
            return error
        return None

    async def collect(self, tidy: Callable[[list[T]], Iterable[T]], hint: Callable[[], str]) -> Feed[T]:
        """`tidy` sees each round's items, if only none. `hint` says what to check when nothing comes."""
        least_s, most_s = PATIENCE_S
        patience_s, delivered_s, refused_s = least_s, None, -most_s
        opened_s = time.monotonic()
        while True:
            await asyncio.sleep(-time.monotonic() % COLLECT_EVERY_S)  # All inboxes share one waking.
            now_s = time.monotonic()
            items, refusal, self._items, self._refusal = self._items, self._refusal, [], None
            quiet_s = now_s - (delivered_s or opened_s)
            if items := list(tidy(items)):
                patience_s = min(max(least_s, 2.5 * quiet_s if delivered_s else 0, 0.9 * patience_s), most_s)
                delivered_s, quiet_s, refused_s = now_s, 0.0, -most_s
            if refusal and delivered_s and quiet_s <= patience_s:  # Among good ones, it is no fault.
                log.warning("ignored a message on %s: %s", self._name, refusal)
            elif refusal:
                refused_s = now_s
                yield Trouble("failed", f"on {self._name}: {refusal}")
            elif quiet_s > patience_s and now_s - refused_s > most_s / 2:
                yield Trouble("stalled", f"nothing arrives on {self._name}; {hint()}")
            for item in items:
                yield item
