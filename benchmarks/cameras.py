"""Cameras that cost little themselves: one process that sends sound, encoded beforehand, in a loop."""

import heapq
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

import av
import numpy as np

from homehark_shared.arrays import Pcm
from homehark_shared.messages.sound import RATE_HZ
from tests.rigs.cameras import RATES_HZ
from tests.rigs.processes import PATIENCE_S

BLOCK = RATE_HZ // 50
"""G.711 goes in packets of 20 ms; AAC makes its own, of 64 ms."""


class Track(NamedTuple):
    codec: str
    packets: list[tuple[bytes, int]]
    """Each with its length in samples."""


def encoded(sound: Pcm, codec: str) -> Track:
    encoder = av.CodecContext.create(codec, "w")
    encoder.sample_rate, encoder.layout = RATES_HZ[codec], "mono"
    encoder.format = encoder.codec.audio_formats[0]
    packets = []
    for start in range(0, len(sound), BLOCK):
        frame = av.AudioFrame.from_ndarray(sound[None, start : start + BLOCK], "s16", "mono")
        frame.sample_rate, frame.pts = RATE_HZ, start
        packets += [(bytes(packet), packet.duration) for packet in encoder.encode(frame)]
    return Track(codec, packets[1:])  # An AAC stream begins with digital silence, which would open the gate.


@contextmanager
def playing(tracks: dict[str, Track]) -> Iterator[None]:
    """Publishes each track to its RTSP URL."""
    fork = multiprocessing.get_context("fork")
    live = fork.Event()
    sender = fork.Process(target=_send, args=[tracks, live])
    sender.start()
    try:
        assert live.wait(PATIENCE_S), "the cameras did not start"
        yield
    finally:
        sender.kill()
        sender.join()


def _send(tracks: dict[str, Track], live) -> None:
    outputs, random = [], np.random.default_rng(0)
    for url, track in tracks.items():
        outputs.append(output := av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}))
        output.add_stream(track.codec, RATES_HZ[track.codec], layout="mono")
        output.start_encoding()
    live.set()
    # Each camera is at a place of its own in its track, and none sends in step with another.
    cameras = [
        _timed(output, track, int(random.integers(len(track.packets))), time.monotonic() + random.random())
        for output, track in zip(outputs, tracks.values(), strict=True)
    ]
    for due_s, output, packet in heapq.merge(*cameras, key=lambda timed: timed[0]):
        time.sleep(max(0, due_s - time.monotonic()))
        output.mux(packet)


def _timed(output, track: Track, first: int, start_s: float) -> Iterator[tuple]:
    stream, sent = output.streams[0], 0
    for number in count(first):
        data, samples = track.packets[number % len(track.packets)]
        packet = av.Packet(data)
        packet.stream, packet.time_base, packet.pts, packet.dts = stream, stream.time_base, sent, sent
        sent += samples
        yield start_s + sent / RATES_HZ[track.codec], output, packet
