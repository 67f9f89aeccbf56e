"""Any audio or video file that PyAV decodes."""

import logging
from collections.abc import Iterator
from itertools import islice

import av
import numpy as np

from homehark_capture.files.places import Place, Progress, blamed_on, opened
from homehark_capture.formats.decoder import Decoder
from homehark_capture.formats.pcm import Resampler
from homehark_shared.arrays import Pcm
from homehark_shared.errors import HomeharkError

PACKETS_AT_ONCE = 200

log = logging.getLogger("homehark.capture")


def read_sound(path: Place, progress: Progress | None = None) -> Iterator[Pcm]:
    """The file's first sound track as 16 kHz mono, a few seconds at a time."""
    with blamed_on(path):
        try:
            blocks = filter(len, _blocks(path, progress))
            if (first := next(blocks, None)) is None:
                raise HomeharkError("its audio track holds no sound")
            yield first
            yield from blocks
        except av.FFmpegError:
            raise HomeharkError("it is not audio or video, or it is damaged") from None


def _blocks(path: Place, progress: Progress | None) -> Iterator[Pcm]:
    file, size = opened(path)
    # With no protocol allowed, a playlist cannot lead to other files or to the network.
    options = {"protocol_whitelist": "none"}
    if path.name.lower().endswith(".wav"):  # Its packets are otherwise so small that they cost the most.
        options["max_size"] = "16384"
    with file, av.open(file, "r", container_options=options, metadata_errors="ignore") as container:
        decode, resample = Decoder(container), Resampler()
        packets = container.demux(decode.stream)
        while some := list(islice(packets, PACKETS_AT_ONCE)):
            yield np.concatenate([resample(chunk) for chunk in decode(some)] or [np.empty(0, np.int16)])
            if progress:
                progress(file.tell() / size)
        yield resample.rest()
    if decode.damaged:
        log.warning("%s: passed over %d damaged packets, so later times may be early", path, decode.damaged)
