"""A microphone on this machine, through the system's ALSA library.

PyAV's own copy of ALSA cannot reach PulseAudio or PipeWire, reports every fault as an I/O error, and reads
the smallest period that a device allows, which may be one sample.
"""

import ctypes
import errno
import os
import threading
import time
from collections.abc import Iterator
from functools import cache, partial

from homehark_capture.beat import Beat
from homehark_capture.formats.pcm import Chunk, read_raw
from homehark_capture.sources.supervisor import Feed, Stalled
from homehark_capture.sources.threaded import on_a_thread
from homehark_shared.config.sources import Card
from homehark_shared.errors import HomeharkError

READ_S = 0.125
BUFFER_US = 500_000
STALL_MS = 4000
_CAPTURE, _NONBLOCK, _S16_LE, _INTERLEAVED = 1, 1, 2, 3
_CAUSES = {
    errno.ENOENT: "there is no such device; `arecord -L` lists them",
    errno.ENODEV: "it is unplugged",
    errno.EBUSY: "another program is using it; stop that, or share the card through dsnoop",
    errno.EACCES: "permission denied; add this user to the audio group",
    errno.EINVAL: "it refuses this rate_hz or channels; plughw: in place of hw: converts them",
}
_IGNORE = ctypes.CFUNCTYPE(None)(lambda: None)


def sound(source: Card) -> Feed[Chunk]:
    return on_a_thread(partial(_record, source), Beat())


@cache
def _library() -> ctypes.CDLL:
    try:
        alsa = ctypes.CDLL("libasound.so.2")
    except OSError:
        raise HomeharkError("a sound card needs Linux and ALSA; install the libasound2 package") from None
    alsa.snd_lib_error_set_handler(_IGNORE)  # It would print several lines at every retry.
    alsa.snd_pcm_readi.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_ulong]
    return alsa


def _record(source: Card, stop: threading.Event) -> Iterator[Chunk]:
    alsa, card, name = _library(), ctypes.c_void_p(), f"the sound card '{source.device}'"

    def check(result: int) -> None:
        if result < 0:
            raise HomeharkError(f"{name}: {_CAUSES.get(-result) or os.strerror(-result).lower()}")

    frames, frame_bytes = round(READ_S * source.rate_hz), 2 * source.channels
    buffer = ctypes.create_string_buffer(frames * frame_bytes)
    check(alsa.snd_pcm_open(ctypes.byref(card), source.device.encode(), _CAPTURE, _NONBLOCK))
    try:
        check(
            alsa.snd_pcm_set_params(
                card, _S16_LE, _INTERLEAVED, source.channels, source.rate_hz, 1, BUFFER_US
            )
        )
        check(alsa.snd_pcm_start(card))
        due_s = 0.0
        # A device with no clock, such as ALSA's `null`, must not be read as fast as the CPU allows.
        while not stop.wait(due_s - time.monotonic()):
            due_s = time.monotonic()
            if not alsa.snd_pcm_wait(card, STALL_MS):
                raise Stalled(f"{name} is open but sends no sound")
            read = alsa.snd_pcm_readi(card, buffer, frames)
            if read > 0:
                yield read_raw(buffer.raw[: read * frame_bytes], source.rate_hz, 16, source.channels)
            elif read != -errno.EAGAIN:  # An overrun costs only the sound that did not fit.
                check(alsa.snd_pcm_recover(card, read, 1))
                alsa.snd_pcm_start(card)
            due_s += max(read / source.rate_hz / 2, 0.005)
    finally:
        alsa.snd_pcm_close(card)
