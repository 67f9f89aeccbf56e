"""A microphone on this machine, through ALSA."""

import errno
import os

import av
from av.container import InputContainer

from homehark_capture.formats.pcm import Chunk
from homehark_capture.sources.live import OPEN_S, STALL_S, live_sound
from homehark_capture.sources.supervisor import Feed
from homehark_shared.config.sources import Card
from homehark_shared.errors import HomeharkError

SYSTEM_ALSA_CONFIG = "/usr/share/alsa/alsa.conf"


def sound(source: Card) -> Feed[Chunk]:
    # A card's own buffer may be shorter than a nap.
    return live_sound(f"the sound card '{source.device}'", lambda: _open(source), _explain, nap=False)


def _open(source: Card) -> InputContainer:
    if "alsa" not in av.formats_available:
        raise HomeharkError("sound cards are read through ALSA, on Linux only")
    # The copy of ALSA inside PyAV looks for its config where it was built.
    os.environ.setdefault("ALSA_CONFIG_PATH", SYSTEM_ALSA_CONFIG)
    options = {"sample_rate": str(source.rate_hz), "channels": str(source.channels)}
    return av.open(source.device, format="alsa", container_options=options, timeout=(OPEN_S, STALL_S))


def _explain(error: av.FFmpegError) -> str:
    if error.errno == errno.EIO:  # FFmpeg's one word for whatever went wrong.
        return (
            "it is missing, busy or refuses this format; check `arecord -l`, try plughw: in place of hw:, "
            "and see that this user is in the audio group"
        )
    return str(error.strerror).lower()
