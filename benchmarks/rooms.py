"""CPU and memory per room: `homehark run` and its broker beside the peer, on the same RTSP streams.

python -m benchmarks.rooms CORPUS yamnet.tflite
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.dataset import Clip, find_clips
from homehark_training.sound.rooms import at_level
from tests.rigs.broker import Mosquitto
from tests.rigs.cameras import RtspServer
from tests.rigs.mesh import Mesh
from tests.rigs.processes import Process, program

PAUSES_S = {"quiet": 55.0, "busy": 1.0}
"""Between two everyday sounds of up to 5 s, in each room."""
WARM_UP_S = 20


def household_sound(clips: list[Clip], pause_s: float, length_s: float, seed: int) -> Floats:
    random = np.random.default_rng(seed)
    parts = [np.zeros(int(random.uniform(0, pause_s) * RATE_HZ))]
    while sum(map(len, parts)) < length_s * RATE_HZ:
        sound = clips[random.integers(len(clips))].read()[: 5 * RATE_HZ]
        parts += [at_level(sound, random.uniform(-40, -18)), np.zeros(int(pause_s * RATE_HZ))]
    return np.concatenate(parts)


def usage(*programs: Process) -> np.ndarray:
    """CPU seconds so far and PSS in MB, children included."""
    parents = [psutil.Process(one.pid) for one in programs]
    family = parents + [child for parent in parents for child in parent.children(recursive=True)]
    return np.sum([(sum(one.cpu_times()[:2]), one.memory_full_info().pss / 1e6) for one in family], axis=0)


def measure(clips: list[Clip], rooms: int, options: argparse.Namespace) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder / "broker"))
        server = stack.enter_context(RtspServer(folder / "rtsp"))
        cameras = [stack.enter_context(server.camera(f"room{n}", codec=options.codec)) for n in range(rooms)]
        urls = [camera.url for camera in cameras]
        config = {
            "mqtt": broker.settings(),
            "rooms": [{"name": f"Room {n}", "source": url} for n, url in enumerate(urls)],
        }
        homehark = Mesh(folder / "home", config).start("run")["run"]
        stack.callback(homehark.kill)
        peer = stack.enter_context(
            Process(
                [sys.executable, Path(__file__).with_name("peer.py"), options.yamnet, *urls], folder / "peer"
            )
        )
        scores = stack.enter_context(broker.client("homehark/mesh/scores/#"))
        peer.wait_for_output("skipped", rooms)
        for home, pause_s in PAUSES_S.items():
            sounds = [household_sound(clips, pause_s, WARM_UP_S + options.seconds, n) for n in range(rooms)]
            for camera, sound in zip(cameras, sounds, strict=True):
                camera.hush()
                camera.play(sound)
            time.sleep(WARM_UP_S)

            def reading() -> np.ndarray:
                ours = [*usage(homehark, broker), len(scores.messages)]
                return np.array([ours, [*usage(peer), peer.output.count("scored")]])

            before, start_s = reading(), time.monotonic()
            time.sleep(options.seconds)
            after = reading()
            per_room_s = (after - before) / (rooms * (time.monotonic() - start_s))
            for name, (cpu_s, _, scored), (_, pss_mb, _) in zip(
                ("homehark", "peer"), per_room_s, after, strict=True
            ):
                figures = f"{cpu_s * 1000:.2f} | {pss_mb:.0f} | {pss_mb / rooms:.1f} | {scored:.0%}"
                print(f"| {rooms} | {home} | {name} | {figures} | {os.getloadavg()[0]:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("yamnet", type=Path, help="the YAMNet classification model, as TFLite")
    parser.add_argument("--rooms", type=int, nargs="+", default=[1, 16])
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--codec", default="aac", choices=["aac", "pcm_mulaw", "libopus"])
    options = parser.parse_args()
    options.yamnet = options.yamnet.resolve(strict=True)
    program("ffmpeg")
    clips = [clip for clip in find_clips(options.corpus) if clip.label == "other"]
    print("| Rooms | Home | System | CPU ms per room-second | MB | MB per room | Seconds scored | Load |")
    print("|---" * 8 + "|")
    for rooms in options.rooms:
        measure(clips, rooms, options)


if __name__ == "__main__":
    main()
