"""The setups in the docs and under examples/ are valid as printed."""

import ipaddress
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from homehark_capture.formats.batches import Batches
from homehark_shared.config import load_config
from homehark_shared.config.sources import MqttMotion, Udp
from tests.rigs.processes import RIGS, program

ROOT = Path(__file__).parents[3]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/sources.md").read_text(), re.DOTALL)


@pytest.fixture
def configs(tmp_path):
    def load(text):
        (tmp_path / "homehark.yaml").write_text(text)
        return load_config(tmp_path / "homehark.yaml", {"CAMERA_PASSWORD": "a", "PHONE_TOKEN": "a" * 32})

    return [load(text) for text in blocks("yaml")]


def test_the_docs_set_up_every_kind_of_source(configs):
    sound = {room.source.type for config in configs for room in config.rooms}
    motion = {one.source.type for config in configs for wearer in config.wearers for one in wearer.sensors}
    assert sound == {"stream", "card", "wyoming", "udp", "mqtt", "hermes", "file", "browser", "remote"}
    assert motion == {"mqtt", "http", "file"}


def test_the_docs_messages_are_read_as_the_docs_say(configs):
    sources = [one.source for config in configs for wearer in config.wearers for one in wearer.sensors]
    mapped = next(source for source in sources if source.type == "mqtt" and source.fields.samples)
    *plain, own = blocks("json")
    for source, message in [*((MqttMotion(time_unit="s"), message) for message in plain), (mapped, own)]:
        (batch,) = Batches(source, "waist").read(message.encode(), now_s=0)
        assert batch.acc[0] == pytest.approx([0, 0, 9.8], abs=0.3)
        assert batch.time_s[1] - batch.time_s[0] == pytest.approx(0.02)


def test_the_esphome_example_is_valid_matches_the_defaults_and_never_broadcasts(tmp_path):
    esphome = shutil.which("esphome", path=RIGS / "esphome" / "bin") or program("esphome")
    shutil.copy(ROOT / "examples/esphome/microphone.yaml", tmp_path)
    (tmp_path / "secrets.yaml").write_text("wifi_ssid: home\nwifi_password: a-long-password\n")
    checked = subprocess.run(
        [esphome, "config", "microphone.yaml"], cwd=tmp_path, capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
    (address,) = re.search(r"addresses:\n((?: +- .*\n)+)", checked.stdout)[1].replace("-", " ").split()
    assert ipaddress.ip_address(address) in ipaddress.ip_network("192.0.2.0/25")
    defaults = Udp(senders="any")
    for line in (
        f"port: {defaults.port}",
        f"sample_rate: {defaults.rate_hz}",
        f"bits_per_sample: {defaults.bits}",
    ):
        assert line in checked.stdout
