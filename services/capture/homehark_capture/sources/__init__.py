"""Every microphone and motion sensor behind one interface. A source's module loads only when it is used."""

from typing import Self

from homehark_capture.beat import Beat
from homehark_capture.formats.pcm import Chunk
from homehark_capture.sources import mqtt
from homehark_capture.sources.listening import listened_to
from homehark_capture.sources.ports import Ports
from homehark_capture.sources.supervisor import Feed, Trouble, supervised
from homehark_shared.arrays import Pcm
from homehark_shared.bus import Bus
from homehark_shared.config import Config
from homehark_shared.config import sources as kinds
from homehark_shared.config.household import Room, Sensor, Wearer
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

__all__ = ["Sources", "Trouble"]


class Sources:
    """Its generators never end or raise. They yield `Trouble` when a source is unwell, and data when it is
    well. Closing one lets go of its device."""

    def __init__(self, config: Config, bus: Bus) -> None:
        self.beat = Beat.of(sum(not isinstance(room.source, kinds.Remote) for room in config.rooms))
        self._secrets = list(config.secrets())
        self._bus = bus
        self._ports = Ports()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._ports.close()

    def sound(self, room: Room) -> Feed[Pcm]:
        return listened_to(supervised(lambda: self._open_sound(room), self._secrets))

    def motion(self, wearer: Wearer, sensor: Sensor) -> Feed[Samples]:
        return supervised(lambda: self._open_motion(wearer, sensor), self._secrets)

    def _open_sound(self, room: Room) -> Feed[Chunk]:
        match source := room.source:
            case kinds.Stream():
                from homehark_capture.sources import stream

                return stream.sound(source, self.beat)
            case kinds.Card():
                from homehark_capture.sources import card

                return card.sound(source)
            case kinds.Wyoming():
                from homehark_capture.sources import wyoming

                return wyoming.sound(source)
            case kinds.Udp():
                from homehark_capture.sources import udp

                return udp.sound(source, self._ports)
            case kinds.MqttSound():
                return mqtt.sound(source, self._bus, source.topic or self._bus.topics.sound_in(room.id))
            case kinds.Hermes():
                return mqtt.hermes(self._bus, source.site_id or room.id)
            case kinds.SoundFile():
                from homehark_capture.sources import file

                return file.sound(source)
            case kinds.Browser():
                from homehark_capture.sources import browser

                return browser.sound(self._bus, room.id)
            case kinds.Remote():
                raise HomeharkError("its sound is captured on another machine")

    def _open_motion(self, wearer: Wearer, sensor: Sensor) -> Feed[Samples]:
        match source := sensor.source:
            case kinds.MqttMotion():
                topic = source.topic or self._bus.topics.motion_in(wearer.id, sensor.placement)
                return mqtt.motion(source, sensor.placement, self._bus, topic)
            case kinds.HttpMotion():
                from homehark_capture.sources import http

                return http.motion(source, sensor.placement, self._ports)
            case kinds.MotionFile():
                from homehark_capture.sources import file

                return file.motion(source, sensor.placement)
