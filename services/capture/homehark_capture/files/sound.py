"""Any audio or video file that PyAV decodes."""

from collections.abc import Iterator
from pathlib import Path

import av

from homehark_shared.arrays import Pcm
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.sound import RATE_HZ


def read_sound(path: Path) -> Iterator[Pcm]:
    """The file's first sound track as 16 kHz mono, a few seconds at a time."""
    resampler = av.AudioResampler("s16", "mono", RATE_HZ, frame_size=5 * RATE_HZ)
    try:
        with av.open(str(path)) as container:
            for frame in container.decode(audio=0):
                yield from (out.to_ndarray()[0] for out in resampler.resample(frame))
            yield from (out.to_ndarray()[0] for out in resampler.resample(None))
    except av.FFmpegError as error:
        raise HomeharkError(f"{path}: {error.strerror}") from error
