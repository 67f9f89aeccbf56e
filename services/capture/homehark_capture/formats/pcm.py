"""Uncompressed sound in any layout, and its way to 16 kHz mono."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from homehark_shared.arrays import Array, Pcm
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.sound import RATE_HZ

RATES_HZ = range(4000, 384_001)
MAX_CHANNELS = 64
MAX_WAV_CHUNKS = 32
_INTEGER, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE


@dataclass(frozen=True, eq=False)
class Chunk:
    """Mono sound at the device's own rate."""

    samples: Pcm
    rate_hz: int
    codec: str = "PCM"

    def __post_init__(self) -> None:
        if self.rate_hz not in RATES_HZ:
            raise HomeharkError(f"a sample rate of {self.rate_hz} Hz is outside 4 to 384 kHz")

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate_hz

    @property
    def format(self) -> str:
        return f"{self.codec} at {self.rate_hz} Hz"


def mono(channels: Array) -> Pcm:
    """(channels, n) of any sample type to (n,) of 16 bits."""
    if channels.dtype == np.int16 and len(channels) == 1:
        return channels.reshape(-1)
    with np.errstate(all="ignore"):
        mixed = (channels[0] if len(channels) == 1 else channels.mean(axis=0)).astype(np.float32)
        if channels.dtype.kind == "u":
            mixed -= 128
        mixed *= 32768 if channels.dtype.kind == "f" else 2.0 ** (16 - 8 * channels.itemsize)
        mixed[np.isnan(mixed)] = 0
        samples: Pcm = np.rint(mixed.clip(-32768, 32767)).astype(np.int16)
    return samples


def read_raw(data: bytes, rate_hz: int, bits: int, channels: int, *, floats: bool = False) -> Chunk:
    """Interleaved little-endian samples."""
    if bits not in ((32, 64) if floats else (8, 16, 24, 32)) or not 1 <= channels <= MAX_CHANNELS:
        raise HomeharkError(f"cannot read {channels} channels of {bits}-bit samples")
    if len(data) % (bits // 8 * channels):
        raise HomeharkError(f"the sound is not a whole number of {bits}-bit samples in {channels} channel(s)")
    values: Array
    if bits == 24:
        values = np.frombuffer(data, np.uint8).reshape(-1, 3)[:, 1:].copy().view("<i2")
    else:
        values = np.frombuffer(data, "u1" if bits == 8 else f"<{'f' if floats else 'i'}{bits // 8}")
    return Chunk(mono(values.reshape(-1, channels).T), rate_hz)


def read_wav(data: bytes) -> Chunk:
    """Hermes sends 62 of these a second, too many to open a general decoder for each."""
    if data[:4] != b"RIFF" or data[8:12] != b"WAVE":
        raise HomeharkError("the message is not a WAV file")
    at, code = 12, None
    try:
        for _ in range(MAX_WAV_CHUNKS):
            name, size = struct.unpack_from("<4sI", data, at)
            at += 8
            if name == b"fmt ":
                code, channels, rate_hz, _, step, bits = struct.unpack_from("<HHIIHH", data, at)
                if code == _EXTENSIBLE:
                    (code,) = struct.unpack_from("<H", data, at + 24)
            elif name == b"data" and code in (_INTEGER, _FLOAT):
                body = data[at : at + (size or len(data))]  # Recorders that stream leave the size unset.
                body = body[: len(body) - len(body) % (step or 1)]
                return Chunk(
                    read_raw(body, rate_hz, bits, channels, floats=code == _FLOAT).samples, rate_hz, "WAV"
                )
            elif name == b"data":
                raise HomeharkError("the WAV file is compressed; send plain PCM")
            at += size + size % 2
    except struct.error:
        pass
    raise HomeharkError("the WAV file is cut short or damaged")


def joined(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """As few chunks as their formats allow: the cost of each later step is mostly per call."""
    for (rate_hz, codec), alike in groupby(chunks, lambda chunk: (chunk.rate_hz, chunk.codec)):
        yield Chunk(np.concatenate([chunk.samples for chunk in alike]), rate_hz, codec)


class Resampler:
    """Brings one stream to 16 kHz, and follows it when its rate changes."""

    def __init__(self) -> None:
        self._rate_hz = RATE_HZ
        self._filter: Any = None

    def __call__(self, chunk: Chunk) -> Pcm:
        if chunk.rate_hz != self._rate_hz:
            self._rate_hz, self._filter = chunk.rate_hz, None
        if chunk.rate_hz == RATE_HZ or not len(chunk.samples):
            return chunk.samples
        import av

        self._filter = self._filter or av.AudioResampler("s16", "mono", RATE_HZ)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(chunk.samples)[None], "s16", "mono")
        frame.sample_rate = chunk.rate_hz
        return self._through(frame)

    def rest(self) -> Pcm:
        """What the filter still holds when the stream has ended."""
        return self._through(None)

    def _through(self, frame: object) -> Pcm:
        frames = self._filter.resample(frame) if self._filter else []
        return np.concatenate([out.to_ndarray()[0] for out in frames] or [np.empty(0, np.int16)])
