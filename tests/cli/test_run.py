"""End to end on the embedded broker. These need no corpus and no server, so they run everywhere."""

import re
import socket
import subprocess

import numpy as np
import pytest

from homehark.demo import signals
from tests.rigs.broker import Client
from tests.rigs.mesh import HOMEHARK, Mesh
from tests.rigs.processes import Process, free_port, wait_for
from tests.rigs.rooms import MqttMicrophone

NO_DASHBOARD = {"dashboard": {"enabled": False}}
NURSERY = {"name": "Nursery", "source": "mqtt", "listen_for": ["cry"]}


def homehark(*args, **options):
    return subprocess.run([HOMEHARK, *args], capture_output=True, text=True, **options)


def test_the_demo_finds_its_cry_and_its_fall_once_each_and_says_what_it_is(tmp_path):
    shown = homehark("demo", cwd=tmp_path, check=True)
    assert re.findall(r"((?:cry|fall)_\w+) +([\w ]+):", shown.stdout) == [
        ("cry_started", "Demo nursery"),
        ("cry_ended", "Demo nursery"),
        *((f"fall_{stage}", "Demo kitchen") for stage in ("suspected", "alarm", "acknowledged", "resolved")),
    ]
    for words in (
        "synthesised",
        "sound and wearable",
        "Demo wearer: walking",
        "MQTT integration",
        "/#token=",
    ):
        assert words in shown.stdout
    assert shown.stderr == ""
    assert list(tmp_path.iterdir()) == []


def test_a_cry_gets_through_beside_broken_rooms_and_shows_in_tap_and_the_history(tmp_path):
    port = free_port()
    (tmp_path / "empty.wav").touch()
    broken = [{"name": "Empty", "source": "./empty.wav"}, {"name": "Missing", "source": "./missing.wav"}]
    config = {"mqtt": {"port": port}, "rooms": [NURSERY, *broken], **NO_DASHBOARD}
    with (
        Mesh(tmp_path, config).start("run") as mesh,
        Client(port, ["homehark/out/#", "homehark/status"]) as client,
        MqttMicrophone(client, "homehark/in/nursery/sound") as microphone,
    ):
        mesh.start("tap")
        wait_for(lambda: client.latest("homehark/out/room/nursery/state").get("cry") is False)
        for _ in range(3):
            client.publish("homehark/mesh/scores/sound/nursery", b"\x1b[2Jnonsense")
        microphone.play(signals.cry(8, np.random.default_rng(0)), after_s=2)
        wait_for(lambda: list(mesh.data_dir.glob("clips/*.wav")), "the cry's clip")
        assert [event["event_type"] for event in client.json("homehark/out/home/event")] == ["cry_started"]
        assert client.latest("homehark/out/room/empty/state")["fall"] is None

        tapped, logged = mesh["tap"].output, mesh["run"].output
        assert '"type": "SoundFrame"' in tapped
        assert '"samples": "int16[40000]"' in tapped
        assert "\x1b" not in tapped
        assert [logged.count(words) for words in ("empty.wav", "missing.wav", "not a sealed message")] == [
            1,
            1,
            1,
        ]
        assert "cry, Nursery: crying" in homehark("history", cwd=tmp_path, check=True).stdout
        assert mesh["run"].stop() == 0
        assert "Traceback" not in mesh["run"].output
        assert client.payloads("homehark/status")[-1] == b"offline"


def test_run_makes_its_own_key_and_a_single_service_does_not(tmp_path):
    (tmp_path / "homehark.yaml").write_text(
        f"mqtt: {{port: {free_port()}}}\ndashboard: {{enabled: no}}\nrooms: [{{name: Den, source: mqtt}}]"
    )
    alone = homehark("features", cwd=tmp_path)
    assert (alone.returncode, alone.stderr.count("\n")) == (1, 1)
    assert "household key" in alone.stderr
    with Process([HOMEHARK, "run"], tmp_path / "run.log") as run:
        run.wait_for_output("connected to the broker", times=4)
    assert (tmp_path / "homehark-data" / "key").exists()


def test_with_a_login_the_embedded_broker_admits_nobody_else(tmp_path):
    port = free_port()
    config = {
        "mqtt": {"port": port, "username": "home", "password": "hunter2"},
        "rooms": [NURSERY],
        **NO_DASHBOARD,
    }
    with Mesh(tmp_path, config).start("run"):
        logins = [("home", "hunter2"), (), ("home", "wrong"), ("other", "hunter2")]
        assert [is_admitted(port, login) for login in logins] == [True, False, False, False]


def is_admitted(port, login):
    fields = b"".join(len(text).to_bytes(2) + text.encode() for text in ["id", *login])
    body = b"\x00\x04MQTT\x04" + (b"\xc2" if login else b"\x02") + b"\x00\x3c" + fields
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(b"\x10" + bytes([len(body)]) + body)
        return connection.recv(4) == b"\x20\x02\x00\x00"


def test_a_port_in_use_is_one_clear_line_for_the_broker_and_no_reason_to_stop_for_the_dashboard(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        Mesh(tmp_path, {"mqtt": {"port": port}, "rooms": [NURSERY]})
        failed = homehark("run", cwd=tmp_path)
        assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
        assert "mqtt.host" in failed.stderr
        with Mesh(
            tmp_path, {"mqtt": {"port": free_port()}, "dashboard": {"port": port}, "rooms": [NURSERY]}
        ) as mesh:
            mesh.add("run").wait_for_output("change dashboard.port")
            mesh["run"].wait_for_output("connected to the broker", times=5)


@pytest.mark.parametrize("command", [["run"], ["tap"], ["history"], ["demo", "--play", "nothing.wav"]])
def test_a_missing_file_is_one_clear_line(tmp_path, command):
    failed = homehark(*command, cwd=tmp_path)
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert failed.stderr.startswith("homehark: ")
