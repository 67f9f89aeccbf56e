"""One service's connection to the broker, which outlives the broker's restarts."""

import asyncio
import logging
import secrets
import socket
import ssl
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import aiomqtt
from paho.mqtt.matcher import MQTTMatcher

from homehark_shared.config.connections import Mqtt
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Message
from homehark_shared.seal import Seal
from homehark_shared.topics import Topics
from homehark_shared.wire import Received, Wire

KEEPALIVE_S = 15
RETRY_S = (0.2, 0.5, 1.0, 2.0)

__all__ = ["BUSES", "Bus", "Received", "explain", "make_client"]

Handler = Callable[[Received], None]


def make_client(mqtt: Mqtt, identifier: str, will: aiomqtt.Will | None = None) -> aiomqtt.Client:
    try:
        tls = ssl.create_default_context(cafile=mqtt.ca_file) if mqtt.tls else None
    except OSError as error:
        raise HomeharkError(f"cannot use mqtt.ca_file {mqtt.ca_file}: {error.strerror}") from error
    return aiomqtt.Client(
        mqtt.host or "127.0.0.1",
        mqtt.port,
        username=mqtt.username,
        password=mqtt.password.get_secret_value() if mqtt.password else None,
        identifier=identifier,
        will=will,
        keepalive=KEEPALIVE_S,
        tls_context=tls,
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )


def explain(error: BaseException, mqtt: Mqtt) -> str:
    """Why the broker cannot be used, and what to check."""
    broker = f"the broker at {mqtt.host or '127.0.0.1'}:{mqtt.port}"
    if "authori" in str(error).lower() or "password" in str(error).lower():
        return f"{broker} refused the login; check mqtt.username and mqtt.password"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return f"the certificate of {broker} is not trusted for that name; check mqtt.host and mqtt.ca_file"
    return f"no connection to {broker} ({error})"


def _honour_cancellation() -> None:
    """aiomqtt loses a cancellation that meets a finished request, or a failed goodbye to the broker."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


class Bus:
    """Handlers are plain functions, called in order of arrival; one that raises costs only its message.

    `status_topic` is held at `offline` by a last will whenever this connection is down.
    """

    def __init__(self, mqtt: Mqtt, seal: Seal, service: str, *, status_topic: str | None = None) -> None:
        self.topics = Topics(mqtt.prefix)
        self.counts = dict.fromkeys(["received", "refused", "failed", "sent", "dropped"], 0)
        self.handling_s = 0.0
        self._mqtt = mqtt
        self._seal = seal
        self.service = service
        self._will = aiomqtt.Will(status_topic, "offline", qos=1, retain=True) if status_topic else None
        self._log = logging.getLogger(f"homehark.{service}")
        self._routes: Any = MQTTMatcher()  # type: ignore[no-untyped-call]
        self._handlers: dict[str, list[Handler]] = {}
        self._on_connect: list[Callable[[], None]] = []
        self._wire: Wire | None = None
        self._resubscribe = asyncio.Event()

    @property
    def connected(self) -> bool:
        return self._wire is not None

    def on_connect(self, callback: Callable[[], None]) -> None:
        self._on_connect.append(callback)

    def on(
        self, topic: str, expected: Any, handler: Callable[[Any], None], *, shared: bool = False
    ) -> Callable[[], None]:
        """Hear sealed messages. With `shared`, each goes to only one of this service's replicas."""

        def unseal(received: Received) -> None:
            if received.payload:
                handler(self._seal.open(received.topic, received.payload, expected))

        return self.on_plain(topic, unseal, shared=shared)

    def on_burst(
        self, topic: str, expected: Any, handler: Callable[[list[Any]], None], *, shared: bool = False
    ) -> None:
        """Like `on`, for all the messages that arrive together. If the handler raises, it gets each alone."""
        waiting: list[Message] = []

        def hand_over() -> None:
            burst, waiting[:] = waiting.copy(), []
            started_s = time.perf_counter()
            try:
                handler(burst)
            except Exception:
                for message in burst:
                    self._attempt(handler, [message], topic)
            self.handling_s += time.perf_counter() - started_s

        def collect(message: Message) -> None:
            if not waiting:
                asyncio.get_running_loop().call_soon(hand_over)
            waiting.append(message)

        self.on(topic, expected, collect, shared=shared)

    def on_plain(self, topic: str, handler: Handler, *, shared: bool = False) -> Callable[[], None]:
        """Hear raw messages until the returned function is called."""
        asked = f"$share/{self.service}/{topic}" if shared and self._mqtt.replicas else topic
        if asked not in self._handlers:
            self._routes[topic] = self._handlers[asked] = []
            self._resubscribe.set()
        self._handlers[asked].append(handler)

        def stop() -> None:
            self._handlers[asked].remove(handler)
            if not self._handlers[asked]:
                del self._routes[topic], self._handlers[asked]
                self._resubscribe.set()

        return stop

    def send(self, topic: str, message: Message, *, retain: bool = False) -> None:
        self.publish(topic, self._seal.close(topic, message), retain=retain)

    def publish(self, topic: str, payload: bytes | str, *, retain: bool = False) -> None:
        """Never waits. While the broker is away nothing is kept: whatever matters is sent again."""
        queued = self._wire is not None and self._wire.publish(topic, payload, retain)
        if self._wire and not queued:
            self._log.warning("the broker is not keeping up; dropping messages")
        self.counts["sent" if queued else "dropped"] += 1

    async def run(self) -> None:
        # Whoever holds a will keeps one id, so that a new connection ends the old one and its will first.
        # It comes from the key, or any client of the broker could take it and so evict its owner.
        suffix = self._seal.fingerprint if self._will else secrets.token_hex(4)
        identifier = f"{self._mqtt.prefix}-{self.service}-{suffix}".replace("/", "-")
        failures = 0
        BUSES.add(self)
        while True:
            try:
                async with make_client(self._mqtt, identifier, self._will) as client:
                    failures = 0
                    await self._serve(client)
            except* (aiomqtt.MqttError, OSError) as errors:
                self._log.warning("%s; trying again", explain(errors.exceptions[0], self._mqtt))
            _honour_cancellation()
            await asyncio.sleep(RETRY_S[min(failures, len(RETRY_S) - 1)])
            failures += 1

    async def _serve(self, client: aiomqtt.Client) -> None:
        self._wire = Wire(client, self._hear)
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(anext(client.messages))  # It gets none, but raises when the broker goes.
                subscribed = await self._subscribe(client, set())
                self._log.info("connected to the broker")
                for callback in self._on_connect:
                    callback()
                while True:
                    _honour_cancellation()
                    await self._resubscribe.wait()
                    subscribed = await self._subscribe(client, subscribed)
        except asyncio.CancelledError:
            if self._will:  # A broker drops the will of a client that leaves politely.
                await self._wire.tell(self._will)
            raise
        finally:
            self._wire = None

    async def _subscribe(self, client: aiomqtt.Client, subscribed: set[str]) -> set[str]:
        self._resubscribe.clear()
        wanted = set(self._handlers)
        if added := wanted - subscribed:
            await client.subscribe([(topic, 0) for topic in sorted(added)])
        if removed := subscribed - wanted:
            await client.unsubscribe(sorted(removed))
        return wanted

    def _hear(self, received: Received) -> None:
        self.counts["received"] += 1
        started_s = time.perf_counter()
        for handler in [one for group in self._routes.iter_match(received.topic) for one in group]:
            self._attempt(handler, received, received.topic)
        self.handling_s += time.perf_counter() - started_s

    def _attempt(self, handler: Callable[[Any], None], message: object, topic: str) -> None:
        try:
            handler(message)
        except HomeharkError as error:
            self.counts["refused"] += 1
            self._log.warning("ignored a message on %.200r: %s", topic, error)
        except Exception:
            self.counts["failed"] += 1
            self._log.exception("failed on a message on %.200r", topic)


BUSES: WeakSet[Bus] = WeakSet()
"""Those that run in this process, for its health check."""
