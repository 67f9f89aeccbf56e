"""A home to measure: a camera in each room that plays everyday sound, a broker, and `homehark run`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import cameras
from homehark_notify.storage.clips import as_wav
from homehark_shared.arrays import Floats, Pcm, to_pcm
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.dataset import Clip, find_clips
from homehark_training.sound.rooms import at_level
from tests.rigs.broker import Mosquitto
from tests.rigs.cameras import RtspServer
from tests.rigs.mesh import Mesh
from tests.rigs.rooms import TONE_DBFS

PAUSES_S = {"quiet": 55.0, "busy": 1.0}
"""Between two everyday sounds of up to 5 s, in each room."""
CODECS = {"AAC": "aac", "G.711": "pcm_mulaw"}
TRACKS, TRACK_S = 16, 60


def everyday_sound(corpus: Path, bustle: str, length_s: float, seed: int) -> Floats:
    clips, pause_s, random = _everyday_clips(corpus), PAUSES_S[bustle], np.random.default_rng(seed)
    parts = [np.zeros(int(random.uniform(0, pause_s) * RATE_HZ))]
    while sum(map(len, parts)) < length_s * RATE_HZ:
        sound = clips[random.integers(len(clips))].read()[: 5 * RATE_HZ]
        parts += [at_level(sound, random.uniform(-40, -18)), np.zeros(int(pause_s * RATE_HZ))]
    return np.concatenate(parts)[: int(length_s * RATE_HZ)]


def as_heard(corpus: Path, bustle: str, length_s: float, seed: int = 0) -> Pcm:
    """With room tone."""
    sound = everyday_sound(corpus, bustle, length_s, seed)
    return to_pcm(sound + np.random.default_rng(seed).normal(0, 10 ** (TONE_DBFS / 20), len(sound)))


def write_busy_wav(path: Path, corpus: Path, length_s: float) -> Pcm:
    """Returns what it wrote."""
    sound = as_heard(corpus, "busy", length_s)
    path.write_bytes(as_wav(sound.tobytes()))
    return sound


@dataclass
class Home:
    broker: Mosquitto
    urls: list[str]
    mesh: Mesh

    @property
    def pids(self) -> tuple[int, int]:
        return self.mesh["run"].pid, self.broker.pid


@contextmanager
def running_home(corpus: Path, rooms: int, bustle: str, codec: str) -> Iterator[Home]:
    """Its rooms' ids are `room0` and so on."""
    tracks = [_track(corpus, bustle, codec, room % TRACKS) for room in range(rooms)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder / "broker"))
        server = stack.enter_context(RtspServer(folder / "rtsp"))
        urls = {f"room{room}": server.url(f"room{room}") for room in range(rooms)}
        stack.enter_context(cameras.playing(dict(zip(urls.values(), tracks, strict=True))))
        sources = [{"name": name, "source": url} for name, url in urls.items()]
        mesh = Mesh(folder / "home", {"mqtt": broker.settings(), "rooms": sources})
        stack.callback(mesh.add("run").kill)
        mesh["run"].wait_for_output("receiving sound", rooms)
        yield Home(broker, list(urls.values()), mesh)


@cache
def _track(corpus: Path, bustle: str, codec: str, seed: int) -> cameras.Track:
    return cameras.encoded(as_heard(corpus, bustle, TRACK_S, seed), CODECS[codec])


@cache
def _everyday_clips(corpus: Path) -> list[Clip]:
    return [clip for clip in find_clips(corpus) if clip.label == "other"]
