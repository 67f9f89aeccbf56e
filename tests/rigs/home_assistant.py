"""A real Home Assistant, set up as a user would: an owner, the MQTT integration and phones."""

import json
import shutil
from pathlib import Path

import pytest
import requests
import yaml
from websockets.sync.client import connect

from tests.rigs.phones import PushReceiver
from tests.rigs.processes import PATIENCE_S, RIGS, Process, free_port, wait_for

PYTHON = RIGS / "home-assistant" / "bin" / "python"
BLUEPRINTS = Path(__file__).parents[2] / "home-assistant" / "blueprints"
CONFIGURATION = """\
homeassistant: {name: Test, latitude: 0, longitude: 0, elevation: 0, time_zone: UTC, country: GB}
logger: {default: warning, logs: {homeassistant.bootstrap: info}}
mobile_app:
automation: !include automations.yaml
"""


class HomeAssistant(Process):
    """Use it in `with`. Each of `phones` becomes `notify.mobile_app_<name>` and pushes to `receiver`."""

    patience_s = 2 * PATIENCE_S

    def __init__(self, folder, broker, *, user=None, phones=()):
        if not (RIGS / "home-assistant" / "installed").exists():
            pytest.skip("needs Home Assistant; .ci/install-rigs installs it")
        port = free_port()
        launch = Path(__file__).parent / "hass" / "launch.py"
        super().__init__([PYTHON, "-P", launch, folder, port], folder / "hass.log", port=port)
        self.folder = folder
        self.url = f"http://127.0.0.1:{port}"
        self.token = None
        self.receiver = PushReceiver()
        self._mqtt = broker.settings(user)
        self._webhooks = dict.fromkeys(phones)
        self._http = requests.Session()
        self._http.trust_env = False
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "configuration.yaml").write_text(CONFIGURATION)
        (folder / "automations.yaml").write_text("[]\n")
        if BLUEPRINTS.exists():
            shutil.copytree(BLUEPRINTS, folder / "blueprints" / "automation" / "homehark")

    def __enter__(self):
        self.receiver.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        super().__exit__()
        self.receiver.__exit__()

    def start(self):
        """Returns once it has finished starting."""
        starts = self.output.count("initialized in") if self.log.exists() else 0
        super().start()
        self.wait_for_output("initialized in", starts + 1)
        if not self.token:
            self._onboard()
        self.wait_until(lambda: self.api("config")["state"] == "RUNNING", "it to run")

    def settings(self):
        """The `home_assistant:` section of a homehark config."""
        return {"url": self.url, "token": self.token}

    def api(self, path, body=None):
        """GET, or with a body POST, below `/api`. Gives None for what is not found."""
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        method = "GET" if body is None else "POST"
        reply = self._http.request(method, f"{self.url}/api/{path}", json=body, headers=headers)
        if reply.status_code == 404:
            return None
        assert reply.ok, f"{path}: {reply.text}"
        return reply.json()

    def ask(self, command, **fields):
        """The result of one websocket command."""
        with connect(f"ws://127.0.0.1:{self.port}/api/websocket", proxy=None, max_size=None) as socket:
            socket.recv(PATIENCE_S)
            for message in {"type": "auth", "access_token": self.token}, {"id": 1, "type": command, **fields}:
                socket.send(json.dumps(message))
                reply = json.loads(socket.recv(PATIENCE_S))
        assert reply["success"], reply
        return reply["result"]

    def states(self):
        return {entity["entity_id"]: entity["state"] for entity in self.api("states")}

    def state(self, entity):
        return (self.api(f"states/{entity}") or {}).get("state")

    def attributes(self, entity):
        return self.api(f"states/{entity}")["attributes"]

    def wait_for_state(self, entity, *wanted):
        wait_for(
            lambda: self.state(entity) in wanted,
            lambda: f"{entity} to be {' or '.join(wanted)}, among {self.states()}",
        )

    def call(self, action, **data):
        self.api(f"services/{action.replace('.', '/')}", data)

    def automate(self, automations):
        """Replaces `automations.yaml`; blueprints are at `homehark/<file>`."""
        (self.folder / "automations.yaml").write_text(yaml.safe_dump(automations))
        self.call("automation.reload")

    def pushes(self, phone):
        return self.receiver.to(phone)

    def tap(self, phone, action):
        """Presses a notification's button, the way the companion app reports it."""
        event = {"event_type": "mobile_app_notification_action", "event_data": {"action": action}}
        self.api(f"webhook/{self._webhooks[phone]}", {"type": "fire_event", "data": event})

    def _onboard(self):
        owner = {"name": "Test", "username": "test", "password": "test-password", "language": "en"}
        code = self.api("onboarding/users", owner | {"client_id": self.url})["auth_code"]
        grant = {"grant_type": "authorization_code", "code": code, "client_id": self.url}
        self.token = self._http.post(f"{self.url}/auth/token", grant).json()["access_token"]
        self.token = self.ask("auth/long_lived_access_token", client_name="homehark tests", lifespan=30)
        self._add_mqtt()
        for phone in self._webhooks:
            self._add_phone(phone)
        # It saves a moment after each change, and a test may kill it at once.
        self.wait_until_saved("auth", "homehark tests")
        for text in ['"mqtt"', *self._webhooks.values()]:
            self.wait_until_saved("core.config_entries", text)

    def _add_mqtt(self):
        flow = self.api("config/config_entries/flow", {"handler": "mqtt"})["flow_id"]
        answers = {key: self._mqtt[key] for key in ("port", "username", "password") if key in self._mqtt}
        other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        answers |= {"broker": "127.0.0.1", "protocol": "5", "other_settings": other}
        outcome = self.api(f"config/config_entries/flow/{flow}", answers)
        assert outcome["type"] == "create_entry", outcome

    def _add_phone(self, name):
        blanks = ["app_id", "app_name", "app_version", "manufacturer", "model", "os_name", "os_version"]
        phone = dict.fromkeys(blanks, "test") | {"device_id": name, "device_name": name}
        phone |= {
            "supports_encryption": False,
            "app_data": {"push_url": self.receiver.url, "push_token": name},
        }
        self._webhooks[name] = self.api("mobile_app/registrations", phone)["webhook_id"]
        wait_for(lambda: f"mobile_app_{name}" in str(self.api("services")), f"the phone {name}")

    def wait_until_saved(self, store, text):
        path = self.folder / ".storage" / store
        wait_for(lambda: path.exists() and text in path.read_text(), f"Home Assistant to save {store}")
