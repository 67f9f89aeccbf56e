"""Asks notify, which owns the history, the clips and the settings."""

import asyncio
import secrets

from homehark_shared.bus import Bus
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.desk import Query, Reply
from homehark_shared.messages.envelope import Settings

TIMEOUT_S = 8.0
AT_ONCE = 4
"""Notify hears alarms in the same queue, so however many pages are open, few queries stand before one."""


class Queries:
    def __init__(self, bus: Bus, any_source: str) -> None:
        self._bus = bus
        self._ticket = 0
        self._waiting: dict[str, asyncio.Future[Reply]] = {}
        self._turns = asyncio.Semaphore(AT_ONCE)
        bus.on(bus.topics.settings(any_source), Settings, self._on_settings)
        bus.on(bus.topics.replies, Reply, self._on_reply)

    async def ask(self, name: str, args: dict[str, str]) -> bytes:
        query_id = secrets.token_hex(8)
        answer = self._waiting[query_id] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(TIMEOUT_S), self._turns:
                self._bus.send(
                    self._bus.topics.queries, Query(id=query_id, ticket=self._ticket, name=name, args=args)
                )
                reply: Reply = await answer
        except TimeoutError:
            raise HomeharkError("the notify service is not answering") from None
        finally:
            del self._waiting[query_id]
        if reply.error:
            raise HomeharkError(reply.error)
        return reply.body

    def _on_settings(self, settings: Settings) -> None:
        self._ticket = settings.ticket

    def _on_reply(self, reply: Reply) -> None:
        if (answer := self._waiting.get(reply.id)) and not answer.done():
            answer.set_result(reply)
