import json
import re
import secrets
import subprocess

import numpy as np
import pytest
import yaml

from homehark.commands.init import init
from homehark_shared.config import load_config
from homehark_shared.key import read_key
from tests.rigs import motion_apps as apps
from tests.rigs.broker import Mosquitto
from tests.rigs.cameras import RtspServer
from tests.rigs.devices import Esphome, wav
from tests.rigs.mesh import HOMEHARK, Mesh
from tests.rigs.processes import free_port, wait_for

KEY = "ab" * 32


def doctor(folder, config, seconds=1):
    """Its exit status, and all that it printed."""
    (folder / "checked.yaml").write_text(yaml.safe_dump({"key": KEY} | config))
    command = [HOMEHARK, "doctor", "-c", folder / "checked.yaml", "--seconds", str(seconds)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert all(
        re.match(r"ok  |FIX |Listening|All is well|\d+ to fix|$", line) for line in done.stdout.splitlines()
    ), done.stdout
    return done.returncode, done.stdout


def test_init_writes_a_private_config_and_key_and_never_overwrites(tmp_path):
    init(path := tmp_path / "new" / "homehark.yaml")
    key = read_key(load_config(path, {}))
    assert not load_config(path, {}).sources, "an example room would stay behind as a dead microphone"
    assert [file.stat().st_mode & 0o777 for file in (path, path.parent / "homehark-data/key")] == [0o600] * 2
    path.write_text(edited := path.read_text().replace("Living room", "Parlour"))
    init(path)
    assert (path.read_text(), read_key(load_config(path, {}))) == (edited, key)


def test_every_commented_line_of_the_first_config_is_valid_and_each_home_gets_its_own_token(tmp_path):
    tokens = set()
    for path in (tmp_path / "a.yaml", tmp_path / "b.yaml"):
        init(path)
        path.write_text(re.sub(r"(?m)^# ", "", path.read_text()))
        config = load_config(path, {})
        assert len(config.rooms) > 4 and config.carers and config.mqtt.host
        tokens.add(config.wearers[0].sensors[0].source.token.get_secret_value())
    assert len(tokens) == 2


def test_doctor_names_each_fault_shows_levels_and_keeps_passwords_to_itself(tmp_path):
    (tmp_path / "muted.wav").write_bytes(wav(np.zeros(16_000 * 30, "<i2")))
    in_g = apps.still(30)
    in_g.acc[:] /= apps.G
    with (
        Mosquitto(tmp_path / "broker", users={"ann": "right"}) as broker,
        RtspServer(tmp_path / "rtsp", user="ann", password="hunter2#@") as server,
        server.camera("a"),
    ):
        sources = {
            "Good": f"rtsp://ann:hunter2#@@127.0.0.1:{server.port}/a",
            "[bold]Locked": f"rtsp://ann:hunter3#@@127.0.0.1:{server.port}/a",
            "Muted": "muted.wav",
        }
        sensors = [
            {"placement": "waist", "source": str(apps.write_plain(tmp_path / "a.csv", apps.still(30)))},
            {"placement": "wrist", "source": str(apps.write_plain(tmp_path / "b.csv", in_g))},
        ]
        config = {
            "key": "hunter4",
            "mqtt": broker.settings("ann") | {"password": "hunter5"},
            "home_assistant": {"url": f"http://127.0.0.1:{free_port()}", "token": "hunter6"},
            "rooms": [{"name": name, "source": source} for name, source in sources.items()],
            "wearers": [{"name": "Ann", "sensors": sensors}],
        }
        status, output = doctor(tmp_path, config, seconds=6)
    assert status == 1 and "hunter" not in output
    for line in (
        "FIX  the household key must be 64",
        "FIX  the broker .* refused the login",
        "FIX  .*Home Assistant",
        r"ok   Good: sound arrives, from -\d\d to -\d\d dBFS",
        r"FIX  \[bold\]Locked: .* the login was refused",
        "FIX  Muted: only digital silence",
        r"ok   Ann \(waist\): motion arrives at 50 Hz, 9.8 m/s²",
        r"FIX  Ann \(wrist\): .* in g",
        "6 to fix",
    ):
        assert re.search(line, output), output


def test_doctor_needs_no_broker_when_homehark_will_bring_its_own(tmp_path):
    with Esphome(free_port()) as microphone:
        config = {"mqtt": {"port": free_port()}, "rooms": [{"name": "Hall", "source": microphone.source}]}
        status, output = doctor(tmp_path, config, seconds=2)
    assert status == 0 and "will start its own" in output, output


@pytest.mark.parametrize(
    "mistake", [{"ca_file": None}, {"host": "127.0.0.2"}], ids=["unknown issuer", "other name"]
)
def test_a_broker_s_certificate_is_verified(tmp_path, mistake):
    with Mosquitto(tmp_path / "broker", tls=True) as broker:
        broker.stop()
        conf = tmp_path / "broker" / "mosquitto.conf"
        secure = conf.read_text().partition("certfile")[2]
        conf.write_text(f"{conf.read_text()}listener {broker.port} 127.0.0.2\ncertfile{secure}")
        broker.start()
        status, output = doctor(tmp_path, {"mqtt": broker.settings() | mistake})
    assert status == 1 and "is not trusted for that name" in output, output


def test_a_remote_node_needs_only_the_broker_and_the_key_and_doctor_sees_it(tmp_path, corpus):
    from homehark_capture.files.sound import read_sound

    (cry,) = corpus.glob("audio/donateacry/4be720ce-*-1434774932733-*")
    with (
        Mosquitto(tmp_path / "broker", tls=True, users={"ann": "hunter2"}) as broker,
        broker.client("#", user="ann") as client,
        Esphome(free_port()) as microphone,
    ):
        at_home = {"mqtt": broker.settings("ann"), "rooms": [{"name": "Shed", "source": "remote"}]}
        afar = {"mqtt": broker.settings("ann"), "rooms": [{"name": "Shed", "source": microphone.source}]}
        locked = {"name": "Porch", "source": f"rtsp://ann:hunter2@127.0.0.1:{free_port()}/a"}
        at_home["rooms"].append(locked)
        with (
            Mesh(tmp_path / "home", at_home | {"dashboard": {"enabled": False}}) as home,
            Mesh(tmp_path / "node", afar) as node,
        ):
            node.key = home.key
            home.start("run")
            node.start("capture")["capture"].wait_for_output("receiving sound")
            microphone.play(np.concatenate(list(read_sound(cry))) / 32768, after_s=2)
            wait_for(lambda: "cry" in json.dumps(client.json("homehark/out/room/shed/event")), "the cry")

            # The node holds the UDP port, so doctor takes its word.
            status, output = doctor(tmp_path, afar | {"key": home.key}, seconds=11)
            assert status == 0 and "verified TLS" in output and "the one that notify uses" in output, output
            assert "running capture service reports: ok" in output
            assert (
                "not the one that notify uses"
                in doctor(tmp_path, at_home | {"key": secrets.token_hex(32)})[1]
            )

            client.publish("homehark/set/room/shed/listening", "OFF")
            wait_for(lambda: client.latest("homehark/out/room/shed/state").get("listening") is False)
            assert "listening switch is off" in doctor(tmp_path, afar | {"key": home.key})[1]
            assert "hunter2" not in home["run"].output + node["capture"].output
            assert "connection refused" in client.latest("homehark/out/room/porch/state")["cause"]
            assert not [
                one.topic for one in client.messages if b"hunter2" in one.payload + one.topic.encode()
            ]
            assert "another machine" not in home["run"].output
            assert list(node.data_dir.iterdir()) == []
