"""Raw samples in UDP datagrams, as ESPHome sends them."""

import asyncio
import contextlib
import socket
import time

from homehark_capture.formats.pcm import Chunk, joined, read_raw
from homehark_capture.sources.inbox import COLLECT_EVERY_S, Inbox
from homehark_capture.sources.listening import Pace
from homehark_capture.sources.ports import Ports, Routes
from homehark_capture.sources.supervisor import Feed, log
from homehark_shared.config.sources import Udp
from homehark_shared.errors import HomeharkError

LOOK_UP_EVERY_S = 60.0
LOOK_UP_WHEN_QUIET_S = 2.0
MAX_DRAINED = 1000
MAX_DATAGRAM_BYTES = 65_535
MAX_STRANGERS = 20


async def sound(source: Udp, ports: Ports) -> Feed[Chunk]:
    pace = Pace()

    def read(payload: bytes, now_s: float) -> list[Chunk]:
        return [pace.checked(read_raw(payload, source.rate_hz, source.bits, source.channels), now_s)]

    inbox = Inbox(f"UDP port {source.port}", read)
    hint = f"check that {' or '.join(source.senders)} is on and sends to this machine"
    addresses = await _look_up(source.senders)
    if not addresses:
        raise HomeharkError(f"the host name {source.senders[0]} is not known; is the device on?")
    async with ports.joined(socket.SOCK_DGRAM, str(source.listen), source.port, _serve, inbox) as routes:
        if any(addresses & taken for taken in routes.values()):
            raise HomeharkError(f"another room has the same sender on UDP port {source.port}")
        routes[inbox] = addresses
        following = asyncio.create_task(_follow(source.senders, routes, inbox))
        try:
            async with contextlib.aclosing(inbox.collect(joined, lambda: hint)) as chunks:
                async for chunk in chunks:
                    yield chunk
        finally:
            following.cancel()


async def _look_up(hosts: list[str]) -> set[str]:
    found: set[str] = set()
    for host in hosts:
        with contextlib.suppress(OSError, UnicodeError):
            found |= {str(entry[4][0]) for entry in await asyncio.get_running_loop().getaddrinfo(host, None)}
    return found


async def _follow(hosts: list[str], routes: Routes, inbox: Inbox[Chunk]) -> None:
    """A device that reboots may come back with another address under the same name."""
    looked_s = time.monotonic()
    while True:
        await asyncio.sleep(LOOK_UP_WHEN_QUIET_S)
        now_s = time.monotonic()
        if now_s - inbox.posted_s > LOOK_UP_WHEN_QUIET_S or now_s - looked_s > LOOK_UP_EVERY_S:
            found, looked_s = await _look_up(hosts), now_s
            taken = [addresses for other, addresses in routes.items() if other is not inbox]
            routes[inbox] = found.difference(*taken) or routes[inbox]


async def _serve(port: socket.socket, routes: Routes) -> None:
    """Waking for each datagram would cost several times as much as letting the kernel queue a few."""
    port.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 21)
    strangers: set[str] = set()
    while True:
        await asyncio.sleep(COLLECT_EVERY_S / max(1, len(routes) / 4))
        inboxes = {address: inbox for inbox, addresses in routes.items() for address in addresses}
        with contextlib.suppress(OSError):  # The queue is empty.
            for _ in range(MAX_DRAINED):
                payload, (address, *_) = port.recvfrom(MAX_DATAGRAM_BYTES)
                if inbox := inboxes.get(address.removeprefix("::ffff:")):
                    inbox.put(payload)
                elif address not in strangers and len(strangers) < MAX_STRANGERS:
                    strangers.add(address)
                    log.warning("ignoring UDP from %s, which no listening room has in `senders`", address)
