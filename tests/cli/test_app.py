"""The Home Assistant app's start-up, against a mock of the Supervisor and a real Mosquitto."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from pathlib import Path

import pytest
import requests
import yaml

from homehark.supervisor import WATCHDOG_PORT, write_config
from homehark_shared.config import load_config
from homehark_shared.errors import HomeharkError
from tests.rigs.broker import Mosquitto
from tests.rigs.mesh import HOMEHARK
from tests.rigs.processes import Process, free_port, wait_for
from tests.rigs.rooms import MqttMicrophone

APP = Path(__file__).parents[2] / "home-assistant" / "app"
MANIFEST = yaml.safe_load((APP / "config.yaml").read_text())
TOKEN = "the-supervisors-token"
NURSERY = {"name": "Nursery", "source": "mqtt", "listen_for": "cry"}
CORE = {
    "/core/api/": {"message": "API running."},
    "/core/api/config": {"components": ["mqtt"]},
    "/core/api/services": [{"domain": "notify", "services": {"mobile_app_carer": {}}}],
    "/core/api/states": [],
}


@pytest.fixture
def supervisor(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            replies = {"/services/mqtt": server.mqtt and {"result": "ok", "data": server.mqtt}}
            self.reply((replies | CORE).get(self.path))

        def do_POST(self):
            server.calls.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.reply([])

        def reply(self, body):
            self.send_response(
                401 if self.headers["Authorization"] != f"Bearer {TOKEN}" else 400 if body is None else 200
            )
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("SUPERVISOR_TOKEN", TOKEN)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.mqtt = {
            "host": "127.0.0.1",
            "port": "1883",
            "ssl": False,
            "username": "addons",
            "password": "hunter2",
        }
        server.url, server.calls = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def configured(folder, supervisor, **options):
    assert options.keys() <= MANIFEST["schema"].keys()
    (folder / "options.json").write_text(json.dumps(MANIFEST["options"] | options))
    return load_config(write_config(folder, supervisor.url))


def test_it_starts_on_the_supervisors_broker_and_gives_the_doctor_and_a_drill_through_ingress(
    tmp_path, supervisor
):
    health, ingress = free_port(), free_port()
    more = {
        "dashboard": {"listen": "127.0.0.1", "port": ingress, "ingress_from": "127.0.0.1"},
        "monitoring": {"listen": "127.0.0.1", "port": health, "json_logs": True},
    }
    with (
        Mosquitto(tmp_path / "broker", users={"addons": "hunter2"}) as broker,
        broker.client("homehark/out/#", user="addons") as client,
        MqttMicrophone(client, "homehark/in/nursery/sound"),
    ):
        supervisor.mqtt["port"] = str(broker.port)
        carers = [{"name": "Carer", "phone": "mobile_app_carer"}]
        configured(tmp_path, supervisor, rooms=[NURSERY], carers=carers, more=json.dumps(more))
        with Process(
            [HOMEHARK, "app", "--data", tmp_path, "--supervisor", supervisor.url], tmp_path / "app.log"
        ) as app:
            app.wait_until(
                lambda: client.latest("homehark/out/room/nursery/state").get("cry") is False, "the room"
            )
            # Devices now send where the doctor does not listen, as under Compose.
            written = tmp_path / "homehark.yaml"
            written.write_text(written.read_text().replace("source: mqtt", "source: {topic: elsewhere}"))
            api = f"http://127.0.0.1:{ingress}/api"
            findings = requests.post(f"{api}/doctor").json()
            assert [True, "Carer is reached through notify.mobile_app_carer"] in findings
            assert findings[-1][0] and "Nursery: the running capture service reports: ok" in findings[-1][1]

            requests.post(
                f"{api}/command", json={"device": "room/nursery", "name": "test", "payload": "carer"}
            )
            path, push = wait_for(lambda: supervisor.calls)[0]
            assert (path, push["title"]) == (
                "/core/api/services/notify/mobile_app_carer",
                "Drill: A baby is crying",
            )

            def healthz():
                return requests.get(f"http://127.0.0.1:{health}/healthz")

            wait_for(lambda: healthz().ok)
            assert healthz().json().keys() == {"capture", "features", "classify", "notify", "dashboard"}
            metrics = requests.get(f"http://127.0.0.1:{health}/metrics").text
            assert re.search(
                r'homehark_messages_total\{outcome="received",service="classify"\} [1-9]', metrics
            )
            broker.kill()
            wait_for(lambda: healthz().status_code == 503)
            assert app.stop() == 0
    assert {json.loads(line)["level"] for line in app.output.splitlines()} <= {"INFO", "WARNING"}
    assert "hunter2" not in app.output
    assert TOKEN not in app.output


def test_the_example_in_its_docs_fits_its_schema_and_its_declared_ports(tmp_path, supervisor):
    options = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (APP / "DOCS.md").read_text(), re.S)[1])
    for key in ("rooms", "sensors", "residents", "carers"):
        assert all(item.keys() <= MANIFEST["schema"][key][0].keys() for item in options[key])
    with pytest.raises(HomeharkError, match="the token must be"):  # Or every reader would share it.
        configured(tmp_path, supervisor, **options)
    options["sensors"][0]["token"] = "0123456789abcdef"
    config = configured(tmp_path, supervisor, **options)
    udp, http = config.rooms[1].source, config.wearers[0].sensors[0].source
    assert MANIFEST["ports"].keys() == {f"{udp.port}/udp", f"{http.port}/tcp"}
    assert (config.dashboard.port, str(config.dashboard.ingress_from)) == (
        MANIFEST["ingress_port"],
        "172.30.32.2",
    )
    assert f"[PORT:{WATCHDOG_PORT}]" in MANIFEST["watchdog"]
    assert MANIFEST["version"] == version("homehark")


def test_another_broker_can_be_named_and_none_at_all_says_what_to_do(tmp_path, supervisor):
    supervisor.mqtt = None
    config = configured(tmp_path, supervisor, rooms=[NURSERY], mqtt_host="broker.example", mqtt_tls=True)
    assert (config.mqtt.host, config.mqtt.port) == ("broker.example", 8883)
    with pytest.raises(HomeharkError, match="start the Mosquitto broker app"):
        configured(tmp_path, supervisor, rooms=[NURSERY])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Configuration tab: add a room"),
        ({"rooms": [NURSERY], "more": "{falls: {sound_wait: 60}}"}, "tab: falls.sound_wait: unknown key"),
        ({"rooms": [NURSERY], "more": "falls"}, "`more` must be YAML keys"),
    ],
)
def test_a_mistake_in_the_options_is_named(tmp_path, supervisor, options, words):
    with pytest.raises(HomeharkError, match=words):
        configured(tmp_path, supervisor, **options)
