"""How soon each source recovers, and the memory that `analyze` takes.

python -m benchmarks.sources recovery | memory CRY_FILE
"""

import asyncio
import subprocess
import sys
import tempfile
import time
import wave
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from homehark_capture.files.sound import read_sound
from homehark_shared.messages.sound import RATE_HZ
from tests.rigs import motion_apps
from tests.rigs.cameras import RtspServer
from tests.rigs.devices import Cable, Phone, WyomingMicrophone, listening, pcm
from tests.rigs.mesh import HOMEHARK

OUTAGES_S = (2, 6, 9, 13, 17, 22, 28, 35)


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
            print(f"| {kind} | {reboots_s:.1f} | {hangs_s:.1f} |", flush=True)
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
        job = {"recovery": recovery, "memory": memory}[sys.argv[1]](Path(temporary), *sys.argv[2:])
        if asyncio.iscoroutine(job):
            asyncio.run(job)
