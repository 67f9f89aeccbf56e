"""What each source costs, how soon it recovers, and the memory that `analyze` takes.

python -m benchmarks.sources cpu | recovery | memory CRY_FILE
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
import wave
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from homehark_capture.files.sound import read_sound
from homehark_shared.messages.sound import RATE_HZ
from tests.rigs import motion_apps
from tests.rigs.broker import Mosquitto
from tests.rigs.cameras import RtspServer
from tests.rigs.devices import Cable, Esphome, Phone, Sender, WyomingMicrophone, listening, pcm, wav
from tests.rigs.mesh import HOMEHARK, Mesh
from tests.rigs.processes import free_port

ROOMS = 8
MEASURE_S = 20
OUTAGES_S = (2, 6, 9, 13, 17, 22, 28, 35)


def cpu(folder):
    """The whole capture process, gate and probes included, with quiet rooms of one kind."""
    with Mosquitto(folder) as broker, broker.client() as client, RtspServer(folder) as rtsp:
        port = free_port()

        def camera(codec, video=False):
            return lambda n: (
                device := rtsp.camera(f"{codec}{video}{n}", codec=codec, video=video),
                device.url,
            )

        def publisher(topic, source, encode, block_s):
            return lambda n: (Sender(lambda block: client.publish(topic % n, encode(block)), block_s), source)

        kinds = {
            "RTSP, AAC": camera("aac"),
            "RTSP, AAC with video": camera("aac", video=True),
            "RTSP, G.711": camera("pcm_mulaw"),
            "RTSP, Opus": camera("libopus"),
            "Wyoming": lambda n: (device := WyomingMicrophone(), device.source),
            "UDP": lambda n: (device := Esphome(port, address=f"127.0.0.{n + 1}"), device.source),
            "MQTT, 10 messages a second": publisher("homehark/in/r%d/sound", "mqtt", np.ndarray.tobytes, 0.1),
            "Hermes": publisher("hermes/audioServer/r%d/audioFrame", "hermes", wav, 0.016),
        }
        for kind, make in kinds.items():
            with ExitStack() as stack:
                rooms = []
                for n in range(ROOMS):
                    device, source = make(n)
                    stack.enter_context(device)
                    rooms.append({"name": f"r{n}", "source": source})
                mesh = Mesh(Path(tempfile.mkdtemp(dir=folder)), {"mqtt": broker.settings(), "rooms": rooms})
                mesh.key = "0" * 64
                stack.callback(lambda mesh=mesh: [process.kill() for process in mesh.processes.values()])
                mesh.start("notify", "capture")["capture"].wait_for_output("receiving sound", ROOMS)
                time.sleep(5)
                capture = psutil.Process(mesh["capture"].pid)
                before_s = sum(capture.cpu_times()[:2])
                time.sleep(MEASURE_S)
                cpu_ms = (sum(capture.cpu_times()[:2]) - before_s) * 1000 / ROOMS / MEASURE_S
                megabytes = capture.memory_info().rss / 1e6
                print(
                    f"| {kind} | {cpu_ms:.2f} | {megabytes:.0f} | load {os.getloadavg()[0]:.1f} |", flush=True
                )


async def recovery(folder):
    """From the end of an outage to the first sound, at worst, over outages of several lengths."""

    async def outage(heard, fail, mend, outage_s):
        await heard.flows(8)
        await asyncio.to_thread(fail)
        await asyncio.sleep(outage_s)
        await asyncio.to_thread(mend)
        mended_s = time.monotonic()
        await heard.flows()
        return time.monotonic() - mended_s

    with RtspServer(folder) as rtsp, ExitStack() as stack:
        for kind in ("RTSP", "HTTP", "Wyoming"):
            rooms, faults = {}, {}
            for fault in ("reboots", "hangs"):
                for outage_s in OUTAGES_S:
                    name = f"{fault}{outage_s}"
                    device = {
                        "RTSP": lambda name=name: rtsp.camera(name),
                        "HTTP": Phone,
                        "Wyoming": WyomingMicrophone,
                    }[kind]()
                    stack.enter_context(device)
                    port, rooms[name] = (
                        (rtsp.port, device.url) if kind == "RTSP" else (device.port, device.source)
                    )
                    faults[name] = device.stop, device.start, outage_s
                    if fault == "hangs":
                        cable = stack.enter_context(Cable(port))
                        rooms[name] = rooms[name].replace(str(port), str(cable.port))
                        faults[name] = cable.cut, cable.mend, outage_s
            async with listening(rooms) as heard:
                took_s = await asyncio.gather(*(outage(heard[name], *faults[name]) for name in rooms))
            reboots_s, hangs_s = np.reshape(took_s, (2, -1)).max(axis=1)
            print(f"| {kind} | {reboots_s:.1f} | {hangs_s:.1f} | load {os.getloadavg()[0]:.1f} |", flush=True)
            stack.close()


def memory(folder, cry_file):
    """Sound with a cry every five minutes, and a sensor at rest at 50 Hz."""
    stretch = pcm(np.random.default_rng(0).normal(0, 0.001, 300 * RATE_HZ))
    cry = np.concatenate(list(read_sound(Path(cry_file))))[: 60 * RATE_HZ]
    stretch[60 * RATE_HZ :][: len(cry)] = cry
    still = motion_apps.still(300)
    rows = [",".join(f"{value:.3f}" for value in row) for row in np.column_stack([still.acc, still.gyro])]
    for hours in (1, 10):
        with wave.open(str(folder / "sound.wav"), "wb") as sound, (folder / "motion.csv").open("w") as motion:
            sound.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
            motion.write("time,ax,ay,az,gx,gy,gz\n")
            for start_s in range(0, hours * 3600, 300):
                sound.writeframes(stretch.tobytes())
                motion.writelines(f"{start_s + at / 50:.2f},{row}\n" for at, row in enumerate(rows))
        for name in ("sound.wav", "motion.csv"):
            # GNU time, as a child's peak would otherwise start from this process's own.
            command = ["time", "-f", "%M %U %S", HOMEHARK, "analyze", "--json", folder / name]
            done = subprocess.run(command, capture_output=True, text=True, check=True)
            kilobytes, user_s, system_s = map(float, done.stderr.splitlines()[-1].split())
            lines = len(done.stdout.splitlines())
            print(f"| {name} | {hours} h | {kilobytes / 1000:.0f} MB | {user_s + system_s:.1f} s | {lines} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        job = {"cpu": cpu, "recovery": recovery, "memory": memory}[sys.argv[1]](
            Path(temporary), *sys.argv[2:]
        )
        if asyncio.iscoroutine(job):
            asyncio.run(job)
