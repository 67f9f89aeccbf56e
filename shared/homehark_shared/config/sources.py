"""Where a room's sound and a sensor's motion come from."""

from typing import Literal

from homehark_shared.config.section import Section


class MqttSound(Section):
    type: Literal["mqtt"] = "mqtt"


class MqttMotion(Section):
    type: Literal["mqtt"] = "mqtt"


SoundSource = MqttSound
MotionSource = MqttMotion
