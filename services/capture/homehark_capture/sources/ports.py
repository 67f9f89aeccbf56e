"""Ports that several sources listen on together. Each is open only while a source uses it."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from homehark_capture.sources.inbox import Inbox
from homehark_capture.sources.supervisor import in_words
from homehark_shared.errors import HomeharkError

Routes = dict[Inbox[Any], set[str]]
"""The senders' addresses, or the token, that lead to each inbox."""
Server = Callable[[socket.socket, Routes], Coroutine[Any, Any, None]]


@dataclass
class _Port:
    routes: Routes
    socket: socket.socket
    serving: asyncio.Task[None]

    async def close(self) -> None:
        self.serving.cancel()
        try:
            await asyncio.wait([self.serving])
        finally:
            self.socket.close()


class Ports:
    def __init__(self) -> None:
        self._open: dict[tuple[int, str, int], _Port] = {}

    @asynccontextmanager
    async def joined(
        self, kind: socket.SocketKind, host: str, number: int, serve: Server, inbox: Inbox[Any]
    ) -> AsyncIterator[Routes]:
        """The caller fills in its own inbox's entry of the routes."""
        key = (kind, host, number)
        if key not in self._open:
            routes: Routes = {}
            bound = _bind(kind, host, number)
            self._open[key] = _Port(routes, bound, asyncio.create_task(serve(bound, routes)))
        port = self._open[key]
        port.routes[inbox] = set()
        try:
            yield port.routes
        finally:
            del port.routes[inbox]
            if not port.routes and key in self._open:
                await self._open.pop(key).close()

    async def close(self) -> None:
        while self._open:
            await self._open.popitem()[1].close()


def _bind(kind: socket.SocketKind, host: str, number: int) -> socket.socket:
    bound = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
    try:
        if kind == socket.SOCK_STREAM:
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind((host, number))
        if kind == socket.SOCK_STREAM:
            bound.listen()
    except OSError as error:
        bound.close()
        raise HomeharkError(f"cannot listen on port {number}: {in_words(error)}") from None
    bound.setblocking(False)
    return bound
