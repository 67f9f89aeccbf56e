"""The embedded broker, for a household that has none."""

import asyncio
import hmac
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from amqtt.broker import Broker
from amqtt.errors import BrokerError
from amqtt.plugins.base import BaseAuthPlugin

from homehark_shared.config.connections import Mqtt
from homehark_shared.errors import HomeharkError

log = logging.getLogger("homehark.broker")


class Login(BaseAuthPlugin):  # type: ignore[misc]
    """Admits the one configured login, or anyone when there is none and only this machine can connect."""

    @dataclass
    class Config:
        username: str = ""
        password: str = field(default="", repr=False)

    async def authenticate(self, *, session: Any) -> bool:
        if not self.config.password:
            return True
        right_password = hmac.compare_digest((session.password or "").encode(), self.config.password.encode())
        return right_password and bool(session.username == self.config.username)


@asynccontextmanager
async def embedded_broker(mqtt: Mqtt) -> AsyncIterator[None]:
    password = mqtt.password.get_secret_value() if mqtt.password else ""
    address = f"{'0.0.0.0' if password else '127.0.0.1'}:{mqtt.port}"
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)  # It reports each client's leaving as an error.
    broker = Broker(
        {
            "listeners": {"default": {"type": "tcp", "bind": address}},
            "plugins": {f"{__name__}.Login": {"username": mqtt.username or "", "password": password}},
        }
    )
    try:
        await broker.start()
    except BrokerError as error:
        raise HomeharkError(
            f"cannot start a broker on {address}; if one runs there already, name it in mqtt.host, "
            "or else choose another mqtt.port"
        ) from error
    reach = "" if password else ", for this machine only until mqtt.username and mqtt.password are set"
    log.info("embedded broker (MQTT 3.1.1) on %s%s", address, reach)
    try:
        yield
    finally:
        # amqtt waits for ever on a client that reconnects while it is shutting down.
        await asyncio.wait([asyncio.create_task(broker.shutdown())], timeout=1)
