"""Devices that publish to the broker: PCM or WAV, Hermes audio frames, and motion batches."""

import time
from collections.abc import Callable, Iterable
from contextlib import aclosing

from homehark_capture.formats.batches import Batches
from homehark_capture.formats.pcm import Chunk, joined, read_raw, read_wav
from homehark_capture.sources.inbox import Inbox
from homehark_capture.sources.listening import Pace
from homehark_capture.sources.supervisor import Feed, T
from homehark_shared.bus import Bus, Received
from homehark_shared.config.sources import MqttMotion, MqttSound
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Placement, Samples

_NOT_PCM = (b"OggS", b"fLaC", b"ID3\x03", b"ID3\x04", b"\x1aE\xdf\xa3")


def sound(source: MqttSound, bus: Bus, topic: str) -> Feed[Chunk]:
    pace = Pace()

    def read(payload: bytes, now_s: float) -> list[Chunk]:
        if payload.startswith(b"RIFF"):
            return [read_wav(payload)]
        if payload.startswith(_NOT_PCM) or payload[:2] + payload[-1:] == b'{"}':
            raise HomeharkError("the message is neither raw PCM nor a WAV file")
        return [pace.checked(read_raw(payload, source.rate_hz, source.bits, source.channels), now_s)]

    return _subscribed(bus, topic, Inbox(topic, read), joined)


def hermes(bus: Bus, site_id: str) -> Feed[Chunk]:
    topic = f"hermes/audioServer/{site_id}/audioFrame"
    return _subscribed(bus, topic, Inbox(topic, lambda wav, _: [read_wav(wav)]), joined)


def motion(source: MqttMotion, placement: Placement, bus: Bus, topic: str) -> Feed[Samples]:
    batches = Batches(source, placement)
    inbox = Inbox(topic, batches.read)
    return _subscribed(bus, topic, inbox, lambda items: batches.tidied(items, time.monotonic()))


async def _subscribed(
    bus: Bus, topic: str, inbox: Inbox[T], tidy: Callable[[list[T]], Iterable[T]]
) -> Feed[T]:
    def hear(received: Received) -> None:
        if received.payload and not received.retained:  # A retained cry would alarm at every restart.
            inbox.put(received.payload)

    def hint() -> str:
        return "check that the device is on and publishes there" if bus.connected else "the broker is away"

    unsubscribe = bus.on_plain(topic, hear)
    try:
        async with aclosing(inbox.collect(tidy, hint)) as items:
            async for item in items:
                yield item
    finally:
        unsubscribe()
