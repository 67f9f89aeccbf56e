"""Compressed sound to chunks, many packets at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import av
from av.container import InputContainer

from homehark_capture.formats.pcm import Chunk, mono
from homehark_shared.errors import HomeharkError

_JOINABLE = {"pcm_mulaw", "pcm_alaw", "pcm_s16be", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le"}
"""Codecs whose packets, laid end to end, are one valid packet."""


class Decoder:
    """Decodes a container's first usable sound track. A damaged packet costs only itself."""

    def __init__(self, container: InputContainer) -> None:
        if not container.streams.audio:
            raise HomeharkError("it has no audio track")
        usable = [stream for stream in container.streams.audio if stream.codec_context]
        if not usable:
            raise HomeharkError("its audio codec is not supported; choose AAC, G.711 or Opus")
        self.stream = usable[0]
        self.damaged = 0
        self._codec = self.stream.codec_context
        self._name = self._codec.name
        for stream in container.streams:
            if stream is not self.stream:
                stream.discard = av.stream.Discard.all

    def __call__(self, packets: list[Any]) -> Iterator[Chunk]:
        """An empty packet ends the stream."""
        if self._name in _JOINABLE:
            data = b"".join(packets)
            packets = [av.Packet(data)] if data else []
        frames = []
        for packet in packets:
            try:
                frames += self._codec.decode(packet)
            except av.FFmpegError:
                self.damaged += 1
        for (rate_hz, kind, channels), alike in groupby(frames, _layout):
            if kind.startswith("s64"):  # PyAV cannot hand these over.
                raise HomeharkError("its samples are 64-bit integers; convert it to 16, 24 or 32 bits")
            queue = av.AudioFifo()
            for frame in alike:
                frame.pts = None  # The queue would refuse a gap.
                queue.write(frame)
            if whole := queue.read():
                values = whole.to_ndarray()
                planes = values if kind.endswith("p") else values.reshape(-1, channels).T
                yield Chunk(mono(planes), rate_hz, self._name)


def _layout(frame: av.AudioFrame) -> tuple[int, str, int]:
    return frame.sample_rate, frame.format.name, frame.layout.nb_channels
