"""How many rooms and wearers this machine holds, and what each costs as their number grows.

python -m benchmarks.scale CORPUS [quiet:500 busy:160 wearers:50 ...]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benchmarks import usage
from benchmarks.home import everyday_sound
from homehark.demo.signals import room_tone
from homehark_capture.simulated_wearer import simulate
from homehark_shared.arrays import to_pcm
from homehark_shared.messages.envelope import Probe
from homehark_shared.messages.sound import RATE_HZ
from homehark_shared.seal import Seal
from tests.rigs.broker import Client, Mosquitto
from tests.rigs.mesh import SERVICES, Mesh
from tests.rigs.processes import wait_for

HOMES = "quiet:16 quiet:160 quiet:500 quiet:1500 busy:16 busy:160 busy:500 wearers:4 wearers:40 wearers:400"
TRACKS, TRACK_S, BATCH_S = 16, 60, 0.5
WARM_UP_S = 10
KEEPING_UP_S = 10
"""The longest that a frame may go unacknowledged. With no load at all it is up to 6 s."""

Devices = Callable[[int], list[tuple[str, bytes]]]
"""What all devices publish at the end of each batch."""


def rooms(corpus: Path, bustle: str, size: int) -> tuple[dict, Devices]:
    """Rooms share a few tracks, each at a place of its own in its track."""
    tone = room_tone(TRACK_S * RATE_HZ, np.random.default_rng(0))
    sounds = [everyday_sound(corpus, bustle, TRACK_S, seed) for seed in range(TRACKS)]
    tracks = [to_pcm(sound + tone).reshape(round(TRACK_S / BATCH_S), -1) for sound in sounds]

    def batch(number: int) -> list[tuple[str, bytes]]:
        return [
            (f"homehark/in/s{n}/sound", tracks[n % TRACKS].take(number + 7 * n, 0, mode="wrap").tobytes())
            for n in range(size)
        ]

    return {"rooms": [{"name": f"s{n}", "source": "mqtt"} for n in range(size)]}, batch


def wearers(size: int) -> tuple[dict, Devices]:
    """Each walks without rest, which costs the most, and sends a second of 50 Hz samples at a time."""
    motion = simulate([("walking", TRACK_S)])
    seconds = np.column_stack([motion.acc, motion.gyro]).round(3).reshape(TRACK_S, 50, 6)
    names = ["time", "ax", "ay", "az", "gx", "gy", "gz"]

    def batch(number: int) -> list[tuple[str, bytes]]:
        second, half = divmod(number, 2)
        rows = np.column_stack([1.8e9 + second + np.arange(50) / 50, seconds[second % TRACK_S]]).tolist()
        payload = json.dumps({"samples": [dict(zip(names, row, strict=True)) for row in rows]}).encode()
        return [(f"homehark/in/s{n}/waist", payload) for n in range(half, size, 2)]

    return {"wearers": [{"name": f"s{n}", "sensors": [{"placement": "waist"}]} for n in range(size)]}, batch


def send(client: Client, devices: Devices, seconds: float) -> float:
    """Returns how far the devices fell behind real time, which would make the load look light."""
    start_s, lag_s = time.monotonic(), 0.0
    for number in range(round(seconds / BATCH_S) + 1):
        due_s = start_s + number * BATCH_S
        time.sleep(max(0, due_s - time.monotonic()))
        for sent in [client.publish(topic, payload) for topic, payload in devices(number)][-1:]:
            sent.wait_for_publish()
        lag_s = max(lag_s, time.monotonic() - due_s)
    return lag_s


def measure(corpus: Path, kind: str, size: int, seconds: float) -> str:
    config, devices = wearers(size) if kind == "wearers" else rooms(corpus, kind, size)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker = stack.enter_context(Mosquitto(folder / "broker", extra="max_queued_messages 10000"))
        mesh = Mesh(folder / "home", config | {"mqtt": broker.settings()})
        processes = [*(mesh.add(service) for service in SERVICES), broker]
        for process in processes:
            stack.callback(process.kill)
        sample = [f"homehark/mesh/scores/+/s{n}" for n in range(min(size, TRACKS))]
        watched = ["homehark/mesh/probes/scores/#", "homehark/out/home/state", *sample]
        heard = stack.enter_context(broker.client(*watched))
        wait_for(
            lambda: len({one.topic for one in list(heard.messages)}) > size, "every source's first probe"
        )
        client, pids = stack.enter_context(broker.client()), [one.pid for one in processes]
        sending = stack.enter_context(ThreadPoolExecutor()).submit(send, client, devices, WARM_UP_S + seconds)

        time.sleep(WARM_UP_S)
        before_s, start_s, mark = list(map(usage.cpu_s, pids)), time.monotonic(), len(heard.messages)
        devices_lag_s = sending.result()
        cores = np.subtract(list(map(usage.cpu_s, pids)), before_s) / (time.monotonic() - start_s)
        messages, mb = heard.messages[mark:], usage.memory_mb(*pids)
        problem = heard.latest("homehark/out/home/state")["problem"]

    seal = Seal(bytes.fromhex(mesh.key))
    probes = [
        (one.timestamp, seal.open(one.topic, one.payload, Probe)) for one in messages if "probes" in one.topic
    ]
    well = {probe.stamp.source for _, probe in probes if probe.health == "ok"}
    behind = any(probe.dropped or probe.backlog_s > KEEPING_UP_S for _, probe in probes)
    delay_s = max((heard_s - probe.stamp.sent_s for heard_s, probe in probes), default=np.inf)
    scored = sum("/mesh/scores/" in one.topic for one in messages) / (len(sample) * seconds)
    cells = [
        f"{size} {kind}",
        "yes" if len(well) == size and not behind and not problem and devices_lag_s < 2 else "no",
        f"{scored:.0%}",
        f"{cores.sum() / size * 1000:.2f}",
        f"{cores.sum():.2f}",
        " / ".join(f"{one:.2f}" for one in cores),
        f"{mb:.0f}",
        f"{delay_s:.2f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("homes", nargs="*", default=HOMES.split())
    parser.add_argument("--seconds", type=float, default=20)
    options = parser.parse_args()
    each = " / ".join([*SERVICES, "broker"])
    print(f"| Home | Keeps up | Scored | CPU ms a second, each | Cores | {each} | MB | Longest delay, s |")
    print("|---" * 8 + "|")
    for home in options.homes:
        kind, _, size = home.partition(":")
        print(measure(options.corpus, kind, int(size), options.seconds), flush=True)


if __name__ == "__main__":
    main()
