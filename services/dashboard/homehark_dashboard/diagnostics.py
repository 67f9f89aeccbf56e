"""What a user can attach to a bug report."""

import platform
from importlib.metadata import version

from homehark_dashboard.live import Live
from homehark_shared.config import Config
from homehark_shared.logs import scrub


def diagnostics(config: Config, live: Live) -> object:
    report = {
        "versions": {name: version(name) for name in ("homehark", "av", "aiomqtt", "onnxruntime", "numpy")},
        "platform": f"Python {platform.python_version()} on {platform.platform()}",
        "config": config.model_dump(mode="json"),
        "system": live.system(),
        "states": live.since(0)[1],
    }
    return _scrubbed(report, list(config.secrets()))


def _scrubbed(value: object, secrets: list[str]) -> object:
    if isinstance(value, dict):
        return {key: _scrubbed(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, secrets) for item in value]
    return scrub(value, secrets) if isinstance(value, str) else value
