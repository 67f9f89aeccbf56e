"""The Compose deployment's files. `tests.rigs.home` runs the services against its broker."""

import os
import re
import stat
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.rigs.compose import ROOT, ComposeBroker, resolved_services
from tests.rigs.home import Home
from tests.rigs.mesh import HOMEHARK, SERVICES
from tests.rigs.processes import program, wait_for


@pytest.fixture
def broker(tmp_path):
    with ComposeBroker(tmp_path) as broker:
        yield broker


def test_the_dockerfile_passes_hadolint():
    subprocess.run([Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile"], check=True)


def test_secrets_are_private_and_survive_being_made_again(broker):
    project = broker.project
    made = (project / ".env").read_text()
    subprocess.run([project / "mosquitto" / "make-secrets"], check=True)
    assert (project / ".env").read_text() == made
    assert stat.S_IMODE((project / ".env").stat().st_mode) == 0o600
    passwords = [line.split("=")[1] for line in made.splitlines() if line.startswith("PASSWORD_")]
    assert len(set(passwords)) == 8


def test_no_service_is_root_and_no_worker_can_write_the_households_data(broker):
    services = broker.services
    for name in SERVICES:
        assert not services[name]["user"].startswith("0:")
        assert services[name]["restart"] == "unless-stopped"
        writes = any(not volume.get("read_only") for volume in services[name]["volumes"])
        assert writes == (name == "notify")


def test_the_broker_refuses_strangers(broker):
    command = [program("mosquitto_pub"), "-h", "127.0.0.1", "-p", str(broker.port), "-t", "a", "-m", "b"]
    for login in [], ["-u", "notify", "-P", "wrong"]:
        assert "not authorised" in subprocess.run(command + login, capture_output=True, text=True).stderr


def test_a_device_can_send_its_signal_but_not_answer_an_alarm_or_hear_a_room(broker):
    with (
        broker.client("#", user="tap") as tap,
        broker.client("#", user="homeassistant") as home_assistant,
        broker.client("#", user="notify") as notify,
        broker.client("#", user="devices") as device,
    ):
        for topic in "homehark/set/home/resolve", "homehark/status", "homehark/in/hall/sound":
            device.publish(topic, "from a device")
        wait_for(lambda: tap.messages)
        notify.publish("homehark/status", "online")
        wait_for(lambda: home_assistant.messages and len(tap.messages) > 1)
        assert [message.topic for message in tap.messages] == ["homehark/in/hall/sound", "homehark/status"]
        assert home_assistant.payloads("#") == [b"online"]
        assert not device.messages


def test_with_an_existing_broker_none_is_started_and_the_configs_own_is_used(broker):
    with (broker.project / ".env").open("a") as env:
        env.write("COMPOSE_FILE=docker-compose.yml:docker-compose.existing-broker.yml\n")
    services = resolved_services(broker.project)
    assert services.keys() == broker.services.keys() - {"mosquitto"}
    for service in services.values():
        assert not service.get("depends_on")
        assert not [key for key, value in service["environment"].items() if "MQTT" in key and value]
        assert service["environment"]["HOMEHARK_KEY"]


def test_replicas_share_a_room_one_of_each_can_die_and_health_checks_tell(tmp_path, fall):
    with Home(tmp_path, {"Hall": {"listen_for": "fall"}}) as home:
        services, mesh = home.broker.services, home.mesh

        def healthy(service, env):
            _, command = services[service]["healthcheck"]["test"]
            command = command.replace("$$", "$").replace("-p 1883", f"-p {home.broker.port}")
            path = [Path(sys.executable).parent, home.broker.env["PATH"]]
            env = env | {"PATH": os.pathsep.join(map(str, path))}
            return subprocess.run(command, shell=True, env=env, capture_output=True).returncode == 0

        for name, service in [("features2", "features"), ("classify2", "classify"), ("dashboard",) * 2]:
            mesh.add(*services[service]["command"], name=name, env=home.broker.environment(service))
        for name, process in mesh.processes.items():
            process.wait_until(partial(healthy, name.removesuffix("2"), process.env), "its health check")
        assert healthy("mosquitto", home.broker.env)

        home.cameras["hall"].play(fall)
        home.wait_for_stage("suspected")
        home.wait_until_judged()
        frames, scores = (
            home.heard.payloads(f"homehark/mesh/{stage}/sound/hall") for stage in ("frames", "scores")
        )
        assert len(scores) == len(frames), "each frame goes to one replica"

        home.calm_down()
        mesh["features"].kill()
        mesh["classify"].kill()
        home.cameras["hall"].play(fall)
        home.wait_for(lambda: len(home.events("fall_suspected")) == 2, "the second fall")
        assert not healthy("features", mesh["features"].env)

        home.broker.kill()
        assert not healthy("mosquitto", home.broker.env)
        home.wait_for(lambda: not healthy("notify", mesh["notify"].env), "notify to be unhealthy")


@pytest.mark.parametrize("name", ["homehark.service", "homehark-capture.service"])
def test_systemd_accepts_the_unit(tmp_path, name):
    unit = (ROOT / "systemd" / name).read_text()
    (copy := tmp_path / name).write_text(re.sub(r"(?<=ExecStart=)\S+", str(HOMEHARK), unit))
    verified = subprocess.run([program("systemd-analyze"), "verify", copy], capture_output=True, text=True)
    assert verified.returncode == 0
    assert copy.name not in verified.stderr
