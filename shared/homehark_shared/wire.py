"""Messages straight to and from the paho client inside aiomqtt, in bursts.

aiomqtt spends a task, a timer and several turns of the event loop on each message, which costs more than
scoring it. It still connects, subscribes and keeps the connection alive.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import aiomqtt
from paho.mqtt.client import MQTTMessage, MQTTMessageInfo
from paho.mqtt.enums import MQTTErrorCode

MAX_UNSENT = 2000
"""Past it messages are dropped, and capture's resending makes up for them."""
BURST = 32
"""Services in one process take turns by this many messages, as each turn begins with cold caches."""


class Received(NamedTuple):
    topic: str
    payload: bytes
    retained: bool


class Wire:
    def __init__(self, client: aiomqtt.Client, hear: Callable[[Received], None]) -> None:
        self._client, self._hear = client, hear
        self._paho = cast(Any, client._client)
        self._loop = asyncio.get_running_loop()
        self._unsent: deque[MQTTMessageInfo] = deque()
        self._arrived: list[MQTTMessage] = []
        self._read_one = self._paho.loop_read
        self._paho.loop_read = self._read
        self._paho.on_message = lambda _client, _data, message: self._arrived.append(message)
        self._paho.on_socket_register_write = lambda *_: self._loop.call_soon(self._write)
        self._paho.on_publish = None

    def publish(self, topic: str, payload: bytes | str, retain: bool) -> bool:
        while self._unsent and (self._unsent[0].rc or self._unsent[0].is_published()):
            self._unsent.popleft()
        if len(self._unsent) >= MAX_UNSENT:
            return False
        self._unsent.append(self._paho.publish(topic, payload, retain=retain))
        return True

    async def tell(self, will: aiomqtt.Will) -> None:
        """Publish the will, and wait for the broker to take it."""
        self._paho.on_publish = self._client._on_publish
        await self._client.publish(will.topic, will.payload, will.qos, will.retain, timeout=1)

    def _read(self) -> MQTTErrorCode:
        for count in range(BURST):
            outcome: MQTTErrorCode = self._read_one()
            if len(self._arrived) <= count:
                break
        arrived, self._arrived = self._arrived, []
        for message in arrived:
            self._hear(Received(message.topic, bytes(message.payload), bool(message.retain)))
        return outcome

    def _write(self) -> None:
        """The socket nearly always has room, so try it before asking the loop to watch it."""
        if self._paho.socket():
            self._paho.loop_write()
        if (socket := self._paho.socket()) and self._paho.want_write():
            self._client._on_socket_register_write(self._paho, None, socket)
