"""Bus messages as readable lines."""

import json
import re
from datetime import datetime
from typing import Any

import msgspec

from homehark.printable import printable
from homehark_shared.bus import Bus, Received
from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.key import read_key
from homehark_shared.messages.desk import BrowserSound, Query, Reply
from homehark_shared.messages.envelope import Ack, ClipRequest, Drill, Probe, Settings
from homehark_shared.messages.motion import MotionClip, MotionFrame
from homehark_shared.messages.sound import Answer, Clip, Question, SoundFrame, SoundScores, SoundVectors
from homehark_shared.messages.wearer import WearerScores, WearerVectors
from homehark_shared.seal import Seal

AnyMessage = (
    (Ack | ClipRequest | Drill | Probe | Settings)
    | (SoundFrame | SoundVectors | SoundScores | Clip | Question | Answer)
    | (Query | Reply | BrowserSound)
    | (MotionFrame | WearerVectors | WearerScores | MotionClip)
)


async def watch(config: Config, topic: str) -> None:
    if not re.fullmatch(r"((\+|[^/+#]+)/)*(\+|#|[^/+#]+)", topic):
        raise HomeharkError(f"{topic!r} is not an MQTT topic filter")
    seal, prefix = Seal(read_key(config)), f"{config.mqtt.prefix}/"

    def show(received: Received) -> None:
        name = received.topic.removeprefix(prefix)
        if name.startswith("mesh/"):
            text = _unsealed(received, seal)
        elif name.startswith("in/"):
            text = f"{len(received.payload)} bytes"
        else:
            text = received.payload.decode(errors="replace")
        print(f"{datetime.now():%T.%f}"[:-3], printable(f"{name} {text}"), flush=True)

    bus = Bus(config.mqtt, seal, "tap")
    bus.on_plain(prefix + topic.removeprefix(prefix), show)
    await bus.run()


def _unsealed(received: Received, seal: Seal) -> str:
    try:
        message = seal.open(received.topic, received.payload, AnyMessage)
    except HomeharkError as error:
        return f"({error})"
    fields = msgspec.to_builtins(message, enc_hook=_shape, builtin_types=[bytes])
    text = json.dumps(fields, default=lambda content: f"{len(content)} bytes")
    return json.dumps(json.loads(text, parse_float=lambda number: round(float(number), 3)))


def _shape(array: Any) -> str:
    return f"{array.dtype}{list(array.shape)}"
