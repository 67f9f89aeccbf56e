"""Asks a running homehark to record, and waits to see that it does."""

import asyncio
import secrets

import aiomqtt
import msgspec

from homehark_shared.bus import explain, make_client
from homehark_shared.config import Config
from homehark_shared.config.section import slug
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import PLACEMENTS
from homehark_shared.topics import Topics

PATIENCE_S = 10.0


class _State(msgspec.Struct):
    recording: str | None = None


def find_wearer(config: Config, name: str) -> str:
    able = [one for one in config.wearers if any(sensor.placement in PLACEMENTS for sensor in one.sensors)]
    for wearer in able:
        if name == wearer.id or slug(name) in (wearer.id, slug(wearer.name)):
            return wearer.id
    choices = ", ".join(wearer.id for wearer in able) or "nobody"
    raise HomeharkError(f"{name!r} is no wearer with a watch or body sensors; the config has {choices}")


async def ask_to_record(config: Config, wearer_id: str, label: str | None) -> None:
    topics, device = Topics(config.mqtt.prefix), f"wearer/{wearer_id}"
    try:
        async with (
            asyncio.timeout(PATIENCE_S),
            make_client(config.mqtt, f"record-{secrets.token_hex(4)}") as client,
        ):
            await client.subscribe([(topics.status, 0), (topics.state(device), 0)])
            await client.publish(topics.command(device, "record"), label or "stop", qos=1)
            # A retained state outlives notify, so it counts only while notify is online.
            online = obeyed = False
            async for message in client.messages:
                if message.topic.value == topics.status:
                    online = message.payload == b"online"
                elif message.topic.value == topics.state(device) and message.payload:
                    obeyed = msgspec.json.decode(message.payload, type=_State).recording == label
                if online and obeyed:
                    return
    except (TimeoutError, msgspec.DecodeError):
        raise HomeharkError("homehark did not answer; check that it is running with this config") from None
    except (aiomqtt.MqttError, OSError) as error:
        raise HomeharkError(f"{explain(error, config.mqtt)}; is homehark running?") from None
