"""Messages straight to and from the paho client inside aiomqtt.

aiomqtt spends a task, a timer and several turns of the event loop on each message, which costs more than
scoring it. It still connects, subscribes and keeps the connection alive.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import aiomqtt
from paho.mqtt.client import MQTTMessage, MQTTMessageInfo

MAX_UNSENT = 2000
"""Past it messages are dropped, and capture's resending makes up for them."""


@dataclass(frozen=True)
class Received:
    topic: str
    payload: bytes
    retained: bool


class Wire:
    def __init__(self, client: aiomqtt.Client, hear: Callable[[Received], None]) -> None:
        self._paho = paho = client._client
        self._loop = asyncio.get_running_loop()
        self._unsent: deque[MQTTMessageInfo] = deque()
        self._write_when_ready = client._on_socket_register_write

        def on_message(_client: Any, _data: Any, message: MQTTMessage) -> None:
            hear(Received(message.topic, bytes(message.payload), bool(message.retain)))

        paho.on_message = on_message
        paho.on_socket_register_write = lambda *_: self._loop.call_soon(self._write)  # type: ignore[assignment]

    def publish(self, topic: str, payload: bytes | str, retain: bool) -> bool:
        while self._unsent and (self._unsent[0].rc or self._unsent[0].is_published()):
            self._unsent.popleft()
        if len(self._unsent) >= MAX_UNSENT:
            return False
        self._unsent.append(self._paho.publish(topic, payload, retain=retain))
        return True

    def _write(self) -> None:
        """The socket nearly always has room, so try it before asking the loop to watch it."""
        if self._paho.socket():
            self._paho.loop_write()
        if (socket := self._paho.socket()) and self._paho.want_write():
            self._write_when_ready(self._paho, None, socket)
