"""A home to measure: a camera in each room that plays everyday sound, a broker, and `homehark run`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from homehark_notify.storage.clips import as_wav
from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.dataset import Clip, find_clips
from homehark_training.sound.rooms import at_level, to_pcm
from tests.rigs.broker import Mosquitto
from tests.rigs.cameras import Camera, RtspServer
from tests.rigs.mesh import Mesh
from tests.rigs.rooms import TONE_DBFS

PAUSES_S = {"quiet": 55.0, "busy": 1.0}
"""Between two everyday sounds of up to 5 s, in each room."""
CODECS = {"AAC": "aac", "G.711": "pcm_mulaw"}


def everyday_sound(corpus: Path, bustle: str, length_s: float, seed: int) -> Floats:
    clips, pause_s, random = _everyday_clips(corpus), PAUSES_S[bustle], np.random.default_rng(seed)
    parts = [np.zeros(int(random.uniform(0, pause_s) * RATE_HZ))]
    while sum(map(len, parts)) < length_s * RATE_HZ:
        sound = clips[random.integers(len(clips))].read()[: 5 * RATE_HZ]
        parts += [at_level(sound, random.uniform(-40, -18)), np.zeros(int(pause_s * RATE_HZ))]
    return np.concatenate(parts)[: int(length_s * RATE_HZ)]


def write_busy_wav(path: Path, corpus: Path, length_s: float) -> Floats:
    """Returns what it wrote: a busy room as its camera would hear it."""
    sound = everyday_sound(corpus, "busy", length_s, seed=0)
    sound += np.random.default_rng(0).normal(0, 10 ** (TONE_DBFS / 20), len(sound))
    path.write_bytes(as_wav(to_pcm(sound).tobytes()))
    return sound


@cache
def _everyday_clips(corpus: Path) -> list[Clip]:
    return [clip for clip in find_clips(corpus) if clip.label == "other"]


@dataclass
class Home:
    broker: Mosquitto
    cameras: list[Camera]
    mesh: Mesh

    @property
    def pids(self) -> tuple[int, int]:
        return self.mesh["run"].pid, self.broker.pid

    def play(self, corpus: Path, bustle: str, length_s: float) -> None:
        sounds = [everyday_sound(corpus, bustle, length_s, seed) for seed in range(len(self.cameras))]
        for camera, sound in zip(self.cameras, sounds, strict=True):
            camera.hush()
            camera.play(sound)


@contextmanager
def running_home(rooms: int, codec: str) -> Iterator[Home]:
    """Its rooms' ids are `room0` and so on."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder / "broker"))
        server = stack.enter_context(RtspServer(folder / "rtsp"))
        cameras = [stack.enter_context(server.camera(f"room{n}", codec=CODECS[codec])) for n in range(rooms)]
        sources = [{"name": f"room{n}", "source": camera.url} for n, camera in enumerate(cameras)]
        mesh = Mesh(folder / "home", {"mqtt": broker.settings(), "rooms": sources})
        stack.callback(mesh.add("run").kill)
        mesh["run"].wait_for_output("receiving sound", rooms)
        yield Home(broker, cameras, mesh)
