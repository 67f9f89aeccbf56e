"""Five sensors on one wearer, published over MQTT to `homehark run` and its embedded broker."""

import json
import subprocess
import time

import numpy as np
import pytest

from homehark_shared.examples import read_example
from homehark_training.actions.sets import dsa_units
from tests.rigs.body import between, write_recording
from tests.rigs.broker import Client
from tests.rigs.mesh import HOMEHARK, Mesh
from tests.rigs.processes import free_port, wait_for

# dsa has a unit on each limb, where the paper has two on an arm and two on a leg.
UNITS = {
    "back": "chest",
    "upper_arm": "left_arm",
    "forearm": "right_arm",
    "thigh": "left_leg",
    "shank": "right_leg",
}
CLOCKS_S = dict(zip(UNITS, [0, 1.9e9, 86_400, 5, 123.456], strict=True))
STATE = "homehark/out/wearer/ann/state"
NAMES = ["time", "ax", "ay", "az", "gx", "gy", "gz", "mx", "my", "mz"]


@pytest.fixture
def mesh(tmp_path):
    port = free_port()
    config = {
        "mqtt": {"port": port},
        "dashboard": {"enabled": False},
        "wearers": [{"name": "Ann", "sensors": [{"placement": at} for at in UNITS]}],
    }
    with Mesh(tmp_path, config) as mesh:
        mesh.start("run")
        with Client(port, [STATE]) as mesh.client:
            wait_for(lambda: mesh.client.latest(STATE), "the wearer's state")
            yield mesh


def homehark(mesh, *arguments):
    return subprocess.run([HOMEHARK, *arguments], cwd=mesh.folder, capture_output=True, text=True)


def publish(client, sensors, start_s, end_s):
    """In real time, each sensor on a clock of its own."""
    began_s = time.monotonic() - start_s
    for second in range(start_s, end_s):
        time.sleep(max(0, began_s + second + 1 - time.monotonic()))
        for placement, samples in sensors.items():
            batch = between(samples, second, second + 1, CLOCKS_S[placement])
            columns = np.column_stack([batch.time_s, batch.acc, batch.gyro, batch.mag]).T.tolist()
            client.publish(f"homehark/in/ann/{placement}", dict(zip(NAMES, columns, strict=True)))


def test_five_real_streams_give_the_action_that_their_files_do(corpus, mesh):
    units = dsa_units(corpus)

    def part(action, start_s, end_s):
        return {
            at: between(units["dsa/2", action][unit], start_s, end_s, -start_s) for at, unit in UNITS.items()
        }

    for action in "walking", "rowing", "stepper", "cycling_upright":
        write_recording(mesh.folder / "ann" / action, part(action, 0, 44))
    assert homehark(mesh, "train", "actions", "ann").returncode == 0
    unseen = part("cycling_upright", 44, 80)
    write_recording(mesh.folder / "unseen", unseen)
    lines = homehark(mesh, "analyze", "--json", "--wearer", "ann", "unseen").stdout.splitlines()
    from_files = max(map(json.loads, lines), key=lambda event: event["end_s"] - event["start_s"])["label"]

    assert homehark(mesh, "record", "Ann", "Exercise bike").returncode == 0
    publish(mesh.client, unseen, 0, 20)
    state = mesh.client.latest(STATE)
    assert (state["action"], state["missing"], state["recording"]) == (from_files, [], "exercise_bike")
    assert from_files == "cycling_upright"

    del unseen["shank"]
    publish(mesh.client, unseen, 20, 36)
    wait_for(lambda: mesh.client.latest(STATE)["missing"] == ["shank"], "the shank to be missed")
    assert mesh.client.latest(STATE)["action"] == from_files

    assert homehark(mesh, "record", "ann", "stop").returncode == 0
    label, windows = read_example(next((mesh.data_dir / "examples/ann").iterdir()))
    assert label == "exercise_bike"
    assert "shank.acc" in windows[0]


def test_record_names_the_wearers_and_says_when_homehark_is_not_running(tmp_path):
    config = {
        "mqtt": {"port": free_port()},
        "wearers": [{"name": "Ann", "sensors": [{"placement": "wrist"}]}],
    }
    stopped = Mesh(tmp_path, config)

    assert "the config has ann" in homehark(stopped, "record", "bob", "cooking").stderr
    assert "is homehark running?" in homehark(stopped, "record", "ann", "cooking").stderr
