"""The Compose deployment's files. `tests.rigs.home` runs the services against its broker."""

import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.rigs.compose import ROOT, ComposeBroker
from tests.rigs.mesh import SERVICES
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
