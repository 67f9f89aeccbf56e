"""`homehark run`, each service alone, and the Home Assistant app."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import Callable, Coroutine
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath

if TYPE_CHECKING:
    from homehark_shared.config import Config

M_ARENA_MAX = -8
SERVICES = {
    "capture": "Turn microphones and wearables into frames.",
    "features": "Turn frames into vectors.",
    "classify": "Turn vectors into scores.",
    "notify": "Turn scores into incidents, and tell Home Assistant.",
}


def run(config: ConfigPath = DEFAULT_CONFIG) -> None:
    """Run all services, and a broker too if the config names none."""
    household = _prepare(config)
    from homehark.mesh import run_mesh
    from homehark_dashboard.link import link
    from homehark_shared.key import create_key

    if household.dashboard.enabled and sys.stdout.isatty():  # The link holds the token, so no log gets it.
        create_key(household)
        print(f"Dashboard: {link(household)}")
    _serve(run_mesh(household), household)


def only(service: str) -> Callable[[Path], None]:
    def command(config: ConfigPath = DEFAULT_CONFIG) -> None:
        household = _prepare(config)
        _serve(import_module(f"homehark_{service}.service").run(household), household)

    return command


def dashboard(
    config: ConfigPath = DEFAULT_CONFIG,
    only_link: Annotated[
        bool, typer.Option("--link", help="Print the link, token included, and end.")
    ] = False,
) -> None:
    """Show the home in a browser."""
    from homehark_dashboard.link import link

    if only_link:
        print(link(_prepare(config)))
    else:
        only("dashboard")(config)


def app(data: Path = Path("/data"), supervisor: str = "http://supervisor") -> None:
    """What the Home Assistant app's container runs."""
    from homehark.supervisor import write_config

    run(write_config(data, supervisor))


def _prepare(path: Path) -> "Config":
    from homehark_shared.config import load_config
    from homehark_shared.errors import HomeharkError
    from homehark_shared.logs import start_logging

    config = load_config(path)
    if not config.sources:
        raise HomeharkError(f"{path} names no rooms and no wearers, so there is nothing to watch")
    start_logging(config.secrets(), as_json=config.monitoring.json_logs)
    os.environ["HOMEHARK_CONFIG"] = str(path.absolute())  # For the doctor that the dashboard starts.
    return config


def _serve(job: Coroutine[Any, Any, None], config: "Config") -> None:
    from homehark_shared.service import run_until_stopped, together

    if config.monitoring.port:
        from homehark_shared import monitoring

        job = together(job, monitoring.serve(config.monitoring))
    gc.freeze()  # Or each full collection walks all that was imported, while frames wait.
    if platform.libc_ver()[0] == "glibc":  # A heap for each camera's thread would waste a megabyte a room.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    run_until_stopped(job)
