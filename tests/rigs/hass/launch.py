"""`launch.py FOLDER PORT` starts a Home Assistant that stays on loopback. Runs under its own Python."""

import json
import socket
import sys
from pathlib import Path

import aiohttp
from homeassistant import __main__, bootstrap  # noqa: F401  The rest imports only after `bootstrap`.
from homeassistant.components.http import config as http
from homeassistant.helpers import aiohttp_client

LOOPBACK = {"127.0.0.1", "::1", "localhost", None}


def refuse_other_hosts(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in {"socket.connect", "socket.sendto", "socket.sendmsg"} and isinstance(arguments[1], tuple):
        host = arguments[1][0] if arguments[0].family in {socket.AF_INET, socket.AF_INET6} else None
    else:
        return
    if host not in LOOPBACK:
        print(f"refused {event} to {host}", file=sys.stderr)
        raise OSError(f"tests stay on loopback; refused {host}")


class PlainResolver(aiohttp.ThreadedResolver):
    """The stock one opens mDNS sockets."""

    async def real_close(self):
        pass


def seed(storage, port):
    """Left to itself it listens everywhere, and sets up integrations that poll the internet."""

    def store(key, version, minor_version, data):
        stored = {"key": key, "version": version, "minor_version": minor_version, "data": data}
        (storage / key).write_text(json.dumps(stored))

    storage.mkdir()
    server = {**http._DEFAULT_CONFIG, "server_host": ["127.0.0.1"], "server_port": port}
    settled = {"stable": server, "pending": None, "yaml_migration_done": True}
    store("http", http.STORAGE_VERSION, http.STORAGE_MINOR_VERSION, settled)
    store("onboarding", 4, 1, {"done": ["core_config", "analytics", "integration"]})
    disabled = {"version": 1, "data": {}, "source": "system", "disabled_by": "user"}
    entries = [{"entry_id": name, "domain": name, "title": name} for name in ("marketplace", "analytics")]
    store("core.config_entries", 1, 1, {"entries": [entry | disabled for entry in entries]})


folder, port = Path(sys.argv[1]), int(sys.argv[2])
if not (folder / ".storage").exists():
    seed(folder / ".storage", port)
aiohttp_client._async_make_resolver = lambda hass: PlainResolver()
sys.addaudithook(refuse_other_hosts)
sys.argv[1:] = ["--config", str(folder), "--skip-pip", "--log-no-color"]
sys.exit(__main__.main())
