"""What homehark costs beside its peers, as the tables of docs/performance.md.

python -m benchmarks.cost CORPUS yamnet.tflite
"""

import argparse
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import features, usage
from benchmarks.home import CODECS, PAUSES_S, TRACK_S, running_home, write_busy_wav
from homehark_training.sound.yamnet import Yamnet
from tests.rigs.mesh import HOMEHARK
from tests.rigs.processes import Process, program

PEER = Path(__file__).with_name("peer.py")
WARM_UP_S = 5
FILE_S = 3600


class Cost(NamedTuple):
    cpu_ms: float
    """For each second of one room."""
    memory_mb: float
    scored: float
    """The share of seconds that reached the network."""


def side_by_side(rooms: int, codec: str, bustle: str, options: argparse.Namespace) -> list[Cost]:
    """Ours and the peer's, on the same streams at the same time."""
    with (
        running_home(options.corpus, rooms, bustle, codec) as home,
        home.broker.client("homehark/mesh/scores/#") as scores,
        Process([sys.executable, PEER, options.yamnet, *home.urls], home.mesh.folder / "peer.log") as peer,
    ):

        def so_far() -> np.ndarray:
            ours = usage.cpu_s(*home.pids), len(scores.messages)
            return np.array([ours, (usage.cpu_s(peer.pid), peer.output.count("scored"))])

        peer.wait_for_output("listening", rooms)
        time.sleep(WARM_UP_S)
        before, started_s = so_far(), time.monotonic()
        time.sleep(options.seconds)
        rates = (so_far() - before) / (rooms * (time.monotonic() - started_s))
        return [
            Cost(1000 * cpu_s, usage.memory_mb(*pids), scored)
            for (cpu_s, scored), pids in zip(rates, [home.pids, [peer.pid]], strict=True)
        ]


def long_file(options: argparse.Namespace) -> tuple[float, float]:
    """CPU ms for each second of a busy file: all of `homehark analyze`, and YAMNet's inference alone."""
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        sound = write_busy_wav(Path(file.name), options.corpus, FILE_S)
        our_s = usage.run(HOMEHARK, "analyze", "--json", file.name).cpu_s
    yamnet, samples, before_s = Yamnet(options.yamnet), sound / np.float32(32768), time.process_time()
    yamnet.scores(samples)
    return 1000 * our_s / FILE_S, 1000 * (time.process_time() - before_s) / FILE_S


def _pair(ours: float, theirs: float, digits: int = 2) -> str:
    return f"{ours:.{digits}f} | {theirs:.{digits}f} | **{ours / theirs:.2f}**"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("yamnet", type=Path, help="the YAMNet classification model, as TFLite")
    parser.add_argument("--rooms", type=int, nargs="*", default=[1, 16, 64])
    parser.add_argument("--codecs", nargs="+", default=list(CODECS), choices=CODECS)
    parser.add_argument("--seconds", type=float, default=TRACK_S)
    options = parser.parse_args()
    options.yamnet = options.yamnet.resolve(strict=True)
    program("ffmpeg")
    print("| Rooms | Codec | Home | CPU, ms | Peer's | Ratio | MB | Peer's | Ratio | Scored | Peer's |")
    print("|---" * 11 + "|")
    for rooms, codec, bustle in product(options.rooms, options.codecs, PAUSES_S):
        ours, theirs = side_by_side(rooms, codec, bustle, options)
        cpu, memory = _pair(ours.cpu_ms, theirs.cpu_ms), _pair(ours.memory_mb, theirs.memory_mb, 0)
        scored = f"{ours.scored:.0%} | {theirs.scored:.0%}"
        print(f"| {rooms} | {codec} | {bustle} | {cpu} | {memory} | {scored} |", flush=True)
    print("\n| Work | CPU, ms | Peer's | Ratio |\n|---|---|---|---|")
    with threadpool_limits(1):
        print(f"| `analyze`, a second of a busy hour; YAMNet | {_pair(*long_file(options))} |", flush=True)
        for name, seconds, our_ms, their_ms in features.timings():
            print(f"| {name} of {seconds:g} s; librosa | {_pair(our_ms, their_ms)} |")


if __name__ == "__main__":
    main()
