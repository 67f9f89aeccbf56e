"""Motion batches posted over HTTP, as Sensor Logger sends them."""

import asyncio
import hmac
import logging
import socket
import time
from contextlib import aclosing

from aiohttp import web

from homehark_capture.formats.batches import Batches
from homehark_capture.sources.inbox import MAX_MESSAGE_BYTES, Inbox, TooFast
from homehark_capture.sources.ports import Ports, Routes
from homehark_capture.sources.supervisor import Feed, log
from homehark_shared.config.sources import HttpMotion
from homehark_shared.messages.motion import Placement, Samples

REQUEST_S = 20.0
MAX_CONNECTIONS = 128
SWEEP_EVERY_S = 1.0

_unlogged = logging.Logger("aiohttp", logging.CRITICAL + 1)
"""aiohttp would log a malformed request's first line, token and all."""


async def motion(source: HttpMotion, placement: Placement, ports: Ports) -> Feed[Samples]:
    batches = Batches(source, placement)
    inbox = Inbox(f"HTTP port {source.port}", batches.read)
    hint = "check that the phone is recording, and its push URL and token"
    feed = inbox.collect(lambda items: batches.tidied(items, time.monotonic()), lambda: hint)
    joining = ports.joined(socket.SOCK_STREAM, str(source.listen), source.port, _serve, inbox)
    async with joining as routes, aclosing(feed):
        routes[inbox] = {source.token.get_secret_value()}
        async for batch in feed:
            yield batch


async def _serve(port: socket.socket, routes: Routes) -> None:
    trusted_s: dict[object, float] = {}

    async def answer(request: web.BaseRequest) -> web.Response:
        offered = [request.path.strip("/"), request.headers.get("Authorization", "").rpartition(" ")[2]]
        inboxes = [inbox for inbox, tokens in routes.items() if _matches(offered, tokens)]
        if not inboxes:
            log.warning("refused a request from %s with no valid token", request.remote)
            return web.Response(status=401, text="the token is missing or wrong")
        if request.method != "POST":
            return web.Response(status=405, text="the token is right; POST batches here")
        trusted_s[request.protocol] = time.monotonic()
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        payload = await request.clone(client_max_size=MAX_MESSAGE_BYTES).read()
        refusals = [inbox.put(payload) for inbox in inboxes]
        if all(refusals):  # A phone and its watch share a token, and each batch may suit only one.
            return web.Response(
                status=429 if isinstance(refusals[0], TooFast) else 400, text=str(refusals[0])
            )
        return web.Response(text="ok")

    server = web.Server(answer, access_log=None, logger=_unlogged, auto_decompress=False)
    listening = await asyncio.get_running_loop().create_server(server, sock=port)
    opened_s: dict[object, float] = {}
    try:
        while True:
            await asyncio.sleep(SWEEP_EVERY_S)
            # Idle and dawdling connections go, and strangers first, so that they cannot crowd out a phone.
            now_s, connections = time.monotonic(), server.connections
            opened_s = {one: opened_s.get(one, now_s) for one in connections}
            trusted_s = {one: trusted_s[one] for one in connections if one in trusted_s}
            for rank, one in enumerate(sorted(connections, key=lambda one: -trusted_s.get(one, 0))):
                if rank >= MAX_CONNECTIONS or now_s - trusted_s.get(one, opened_s[one]) > REQUEST_S:
                    one.force_close()
    finally:
        listening.close()
        for one in server.connections:
            one.force_close()
        await server.shutdown(0.1)


def _matches(offered: list[str], tokens: set[str]) -> bool:
    return any(
        hmac.compare_digest(one.encode(errors="replace"), token.encode())
        for one in offered
        for token in tokens
    )
