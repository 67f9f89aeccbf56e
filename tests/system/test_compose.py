"""The Compose deployment, as far as it can run without a container engine."""

import json
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rigs.broker import Client
from tests.rigs.mesh import SERVICES
from tests.rigs.processes import Process, free_port, program, wait_for

ROOT = Path(__file__).parents[2]


@pytest.fixture
def project(tmp_path):
    """A checkout in which the secrets have been made."""
    shutil.copytree(ROOT / "mosquitto", tmp_path / "mosquitto")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    subprocess.run([tmp_path / "mosquitto" / "make-secrets"], check=True)
    return tmp_path


@pytest.fixture
def services(project):
    """What Compose would run, with every variable filled in."""
    command = [program("docker-compose"), "--profile", "tools", "config", "--format", "json"]
    return json.loads(subprocess.check_output(command, cwd=project))["services"]


@pytest.fixture
def broker(project, services):
    """The shipped start script, config and ACL. Only the listener is moved, to loopback."""
    port, conf = free_port(), project / "mosquitto" / "mosquitto.conf"
    listener = f"listener {port} 127.0.0.1" + ("\nuser root" if os.geteuid() == 0 else "")
    conf.write_text(conf.read_text().replace("listener 1883", listener))
    folders = [Path(program(name)).parent for name in ("mosquitto", "mosquitto_passwd")]
    passwords = services["mosquitto"]["environment"]
    env = passwords | {"PATH": os.pathsep.join(map(str, [*folders, os.environ["PATH"]]))}
    with Process(
        ["sh", project / "mosquitto" / "start"], project / "broker" / "log", env=env, port=port
    ) as it:
        it.client = lambda *topics, user: Client(
            port, topics, user=user, password=passwords[f"PASSWORD_{user.upper()}"]
        )
        yield it


def test_the_dockerfile_passes_hadolint():
    subprocess.run([Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile"], check=True)


def test_secrets_are_private_and_survive_being_made_again(project):
    made = (project / ".env").read_text()
    subprocess.run([project / "mosquitto" / "make-secrets"], check=True)
    assert (project / ".env").read_text() == made
    assert stat.S_IMODE((project / ".env").stat().st_mode) == 0o600
    passwords = [line.split("=")[1] for line in made.splitlines() if line.startswith("PASSWORD_")]
    assert len(set(passwords)) == 7


def test_no_service_is_root_and_only_notify_can_write_the_households_data(services):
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
