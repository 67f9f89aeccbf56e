"""The features service."""

from homehark_features import sound
from homehark_shared.bus import Bus
from homehark_shared.config import Config
from homehark_shared.config.household import Wearer
from homehark_shared.in_order import InOrder
from homehark_shared.messages.motion import MotionFrame
from homehark_shared.messages.sound import Question, SoundFrame
from homehark_shared.messages.wearer import WearerVectors
from homehark_shared.service import connect, relay_probes


async def run(config: Config) -> None:
    bus = connect(config, "features")
    topics, features = bus.topics, sound.SoundFeatures()

    def on_frame(frame: SoundFrame) -> None:
        bus.send(topics.data("vectors", "sound", frame.stamp.source), features.describe(frame))

    def on_question(question: Question) -> None:
        bus.send(topics.question("vectors"), sound.describe_question(question))

    bus.on(topics.data("frames", "sound", "+"), SoundFrame, on_frame, shared=True)
    bus.on(topics.question("frames"), Question, on_question, shared=True)
    for wearer in config.wearers:
        _follow(bus, wearer)
    relay_probes(bus, "frames", "vectors", config)
    await bus.run()


def _follow(bus: Bus, wearer: Wearer) -> None:
    from homehark_features.wearer import WearerFeatures  # A home without wearers does not pay for it.

    placements = [sensor.placement for sensor in wearer.sensors]
    stream = InOrder[MotionFrame, WearerVectors](lambda: WearerFeatures(placements).push)

    def on_frame(frame: MotionFrame) -> None:
        for vectors in stream.take(frame):
            bus.send(bus.topics.data("vectors", "motion", wearer.id), vectors)

    bus.on(bus.topics.data("frames", "motion", wearer.id), MotionFrame, on_frame)
