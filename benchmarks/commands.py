"""What users wait for: starting, each method of analysis, and training at a household's size.

python -m benchmarks.commands CORPUS [starting] [analysing] [training]
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import usage
from benchmarks.home import write_busy_wav
from homehark_capture.simulated_wearer import simulate
from homehark_training.sound.dataset import find_clips
from tests.rigs.broker import Client
from tests.rigs.mesh import HOMEHARK, Mesh
from tests.rigs.processes import free_port, wait_for

LONG_S = 600
CLIPS = 60
"""Of each label, to train on."""

Rows = Iterator[tuple[str, usage.Run]]


def starting(corpus: Path, folder: Path) -> Rows:
    write_busy_wav(folder / "short.wav", corpus, 5)
    _write_motion(folder / "short.csv", "walking", 5)
    for name, arguments in {
        "`--help`": ["--help"],
        "`analyze`, 5 s of sound": ["analyze", folder / "short.wav"],
        "`analyze`, 5 s of motion": ["analyze", folder / "short.csv", "--placement", "waist"],
    }.items():
        yield name, min(usage.run(HOMEHARK, *arguments) for _ in range(3))
    port = free_port()
    mesh = Mesh(folder / "home", {"mqtt": {"port": port}, "rooms": [{"name": "Den", "source": "mqtt"}]})
    started_s, process = time.monotonic(), mesh.add("run")
    try:
        with Client(port, ["homehark/mesh/probes/scores/#"]) as client:
            wait_for(lambda: client.messages, "a probe")
        run = usage.Run(usage.cpu_s(process.pid), client.messages[0].timestamp - started_s)
    finally:
        process.kill()
    yield "`run`, until a probe has passed every stage", run


def analysing(corpus: Path, folder: Path) -> Rows:
    write_busy_wav(folder / "long.wav", corpus, LONG_S)
    (folder / "body").mkdir()
    for name in ("long", "body/back", "body/upper_arm", "body/forearm", "body/thigh", "body/shank"):
        _write_motion(folder / f"{name}.csv", "walking", LONG_S)
    for name, (file, *options) in {
        "busy sound, network": ["long.wav"],
        "with cheffena": ["long.wav", "--fall-method", "cheffena"],
        "with droghini": ["long.wav", "--fall-method", "droghini"],
        "with infant_cry": ["long.wav", "--cry-method", "infant_cry"],
        "motion, waist": ["long.csv", "--placement", "waist"],
        "motion, wrist with actions": ["long.csv", "--placement", "wrist"],
        "motion, five body sensors": ["body"],
    }.items():
        yield f"`analyze`, {LONG_S} s: {name}", usage.run(HOMEHARK, "analyze", folder / file, *options)


def training(corpus: Path, folder: Path) -> Rows:
    clips, random = find_clips(corpus.resolve()), np.random.default_rng(0)
    with (folder / "clips.csv").open("w", newline="") as file:
        manifest = csv.writer(file)
        manifest.writerow(["path", "label", "group"])
        for label in ("fall", "cry", "other"):
            chosen = random.choice([clip for clip in clips if clip.label == label], CLIPS, replace=False)
            manifest.writerows([clip.path, label, clip.group] for clip in chosen)
    out = ["--out", folder / "models"]
    for model in ("network", "cheffena", "droghini", "infant-cry"):
        command = ["train", model, folder / "clips.csv", *out, "--report", folder / "report.html"]
        yield f"`train {model}`, {3 * CLIPS} clips", usage.run(HOMEHARK, *command)
    for action in ("walking", "running", "sitting"):
        (folder / "ann" / action).mkdir(parents=True)
        _write_motion(folder / "ann" / action / "wrist.csv", action, 300)
    yield "`train actions`, 15 minutes", usage.run(HOMEHARK, "train", "actions", folder / "ann", *out)


def _write_motion(path: Path, activity: str, length_s: float) -> None:
    motion = simulate([(activity, length_s)])
    rows = np.column_stack([motion.time_s, motion.acc, motion.gyro])
    np.savetxt(path, rows, "%.3f", ",", header="time,ax,ay,az,gx,gy,gz", comments="")


def main() -> None:
    parts = {part.__name__: part for part in (starting, analysing, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    options = parser.parse_args()
    print("| Command | Takes, s | CPU, s |\n|---|---|---|")
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            for name, run in parts[part](options.corpus, Path(folder)):
                print(f"| {name} | {run.wall_s:.2f} | {run.cpu_s:.2f} |", flush=True)


if __name__ == "__main__":
    main()
