"""Evidence clips: WAV for a room and CSV for a wearer, readable only by their owner, and short-lived."""

import io
import logging
import wave
from pathlib import Path

import numpy as np

from homehark_shared.arrays import Pcm
from homehark_shared.config.alerts import Clips
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import MotionClip
from homehark_shared.messages.sound import RATE_HZ
from homehark_shared.private import write_private

log = logging.getLogger("homehark.notify")

IN_MEMORY = 20
"""The latest sounds are also held in memory, so that teaching works with clips off or the disk full."""


def as_wav(pcm: bytes) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(pcm)
    return content.getvalue()


class ClipStore:
    def __init__(self, folder: Path, policy: Clips) -> None:
        self._folder = folder
        self._policy = policy
        self._recent: dict[str, Pcm] = {}

    def add_sound(self, incident: str, samples: Pcm) -> list[str]:
        """Returns the names of the files written."""
        self._recent[incident] = samples
        if len(self._recent) > IN_MEMORY:
            del self._recent[next(iter(self._recent))]
        return self._write(f"{incident}.wav", as_wav(samples.tobytes()))

    def add_motion(self, incident: str, clip: MotionClip) -> list[str]:
        names = []
        for placement, samples in clip.sensors.items():
            table = np.column_stack(
                [part for part in (samples.time_s, samples.acc, samples.gyro) if part is not None]
            )
            header = ",".join(["time", "ax", "ay", "az", "gx", "gy", "gz"][: table.shape[1]])
            content = io.BytesIO()
            np.savetxt(content, table, fmt="%.3f", delimiter=",", header=header, comments="")
            names += self._write(f"{incident}-{placement}.csv", content.getvalue())
        return names

    def sound(self, incident: str) -> Pcm | None:
        if incident in self._recent:
            return self._recent[incident]
        try:
            with wave.open(str(self._folder / f"{incident}.wav")) as file:
                return np.frombuffer(file.readframes(file.getnframes()), np.int16)
        except (OSError, EOFError, wave.Error):
            return None

    def file(self, name: str) -> bytes:
        try:
            return (self._folder / Path(name).name).read_bytes()
        except (OSError, ValueError):
            raise HomeharkError("that clip is no longer kept") from None

    def prune(self, wall_s: float) -> None:
        """Delete what is too old, then the oldest until the rest fits. With clips off, nothing fits."""
        room_bytes = self._policy.max_mb * 1e6 if self._policy.keep else -1
        try:
            files = [(path.stat(), path) for path in self._folder.glob("*")]
            for stat, path in sorted(files, key=lambda file: -file[0].st_mtime):
                room_bytes -= stat.st_size
                if room_bytes < 0 or wall_s - stat.st_mtime > self._policy.days * 86400:
                    path.unlink()
        except OSError as error:
            log.error("cannot prune the clips: %s", error)

    def _write(self, name: str, content: bytes) -> list[str]:
        if not self._policy.keep:
            return []
        path = self._folder / name
        try:
            write_private(path, content, overwrite=True)
        except OSError as error:
            log.error("cannot store a clip: %s", error.strerror)
            return []
        self.prune(path.stat().st_mtime)
        return [name]
