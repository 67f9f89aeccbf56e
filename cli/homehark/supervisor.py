"""Makes a config of a Home Assistant app's options and of what its Supervisor provides."""

import json
import os
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import yaml

from homehark_shared.config import load_config
from homehark_shared.errors import HomeharkError
from homehark_shared.private import write_private

INGRESS_PROXY = "172.30.32.2"
WATCHDOG_PORT = 8098


def write_config(data: Path, supervisor: str) -> Path:
    token = os.environ.get("SUPERVISOR_TOKEN")
    if not token:
        raise HomeharkError("this command runs only inside the Home Assistant app")
    options = {key: value for key, value in json.loads((data / "options.json").read_bytes()).items() if value}
    config = {
        "data_dir": "homehark-data",
        "mqtt": _own_broker(options) or _supervisors_broker(supervisor, token),
        "home_assistant": {"url": f"{supervisor}/core", "token": token},
        # Neither port is published: only Home Assistant's own containers reach them.
        "dashboard": {"listen": "0.0.0.0", "ingress_from": INGRESS_PROXY},
        "monitoring": {"listen": "0.0.0.0", "port": WATCHDOG_PORT},
        "rooms": options.get("rooms", []),
        "wearers": _wearers(options.get("sensors", [])),
        "residents": options.get("residents", []),
        "carers": options.get("carers", []),
        "presence": options.get("presence", []),
        "falls": {key: options.get(key, []) for key in ("speakers", "ok_buttons")},
    }
    for key, value in _more(options.get("more", "")).items():
        before = config.get(key)
        config[key] = before | value if isinstance(before, dict) and isinstance(value, dict) else value
    path = data / "homehark.yaml"
    write_private(path, yaml.safe_dump(config).encode(), overwrite=True)
    try:
        if not load_config(path).sources:
            raise HomeharkError("add a room or a sensor")
    except HomeharkError as error:
        problem = str(error).removeprefix(f"{path}, ")
        problem = problem.partition(": ")[2] if problem.startswith("line ") else problem
        raise HomeharkError(f"in the app's Configuration tab: {problem}") from None
    return path


def _own_broker(options: dict[str, Any]) -> dict[str, Any]:
    given = {key.removeprefix("mqtt_"): value for key, value in options.items() if key.startswith("mqtt_")}
    return given if "host" in given else {}


def _supervisors_broker(supervisor: str, token: str) -> dict[str, Any]:
    request = Request(f"{supervisor}/services/mqtt", headers={"Authorization": f"Bearer {token}"})
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=30) as response:
            given = json.load(response)["data"]
    except HTTPError:
        raise HomeharkError("there is no broker: start the Mosquitto broker app, or set mqtt_host") from None
    except OSError as error:
        raise HomeharkError(f"the Supervisor does not answer: {error}") from None
    return {key: given.get(key) for key in ("host", "port", "username", "password")} | {
        "tls": given.get("ssl")
    }


def _wearers(sensors: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Options cannot nest deeply, so each sensor names its wearer."""
    wearers: dict[str, dict[str, Any]] = {}
    for sensor in sensors:
        wearer = wearers.setdefault(sensor["wearer"], {"name": sensor["wearer"], "sensors": []})
        source = {key: sensor[key] for key in ("token", "topic") if sensor.get(key)}
        wearer["sensors"].append({"placement": sensor["placement"], "source": source})
        wearer["charging"] = sensor.get("charging") or wearer.get("charging")
    return list(wearers.values())


def _more(text: str) -> dict[str, Any]:
    try:
        more = yaml.load(text, yaml.BaseLoader) or {}
    except yaml.YAMLError:
        more = None
    if not isinstance(more, dict):
        raise HomeharkError("the option `more` must be YAML keys, such as {falls: {sound_wait_s: 60}}")
    return more
