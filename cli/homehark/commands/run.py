"""`homehark run`, and each service alone."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath

if TYPE_CHECKING:
    from homehark_shared.config import Config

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
    from homehark_shared.service import run_until_stopped

    if household.dashboard.enabled and sys.stdout.isatty():  # The link holds the token, so no log gets it.
        create_key(household)
        print(f"Dashboard: {link(household)}")
    run_until_stopped(run_mesh(household))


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


def only(service: str) -> Callable[[Path], None]:
    def command(config: ConfigPath = DEFAULT_CONFIG) -> None:
        household = _prepare(config)
        from homehark_shared.service import run_until_stopped

        run_until_stopped(import_module(f"homehark_{service}.service").run(household))

    return command


def _prepare(path: Path) -> "Config":
    from homehark_shared.config import load_config
    from homehark_shared.errors import HomeharkError
    from homehark_shared.logs import start_logging

    config = load_config(path)
    if not config.sources:
        raise HomeharkError(f"{path} names no rooms and no wearers, so there is nothing to watch")
    start_logging(config.secrets())
    return config
