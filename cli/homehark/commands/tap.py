"""`homehark tap`: the bus, decoded."""

from typing import Annotated

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath


def tap(
    topic: Annotated[
        str, typer.Argument(help="An MQTT filter below the prefix, such as 'mesh/scores/#'.")
    ] = "#",
    config: ConfigPath = DEFAULT_CONFIG,
) -> None:
    """Print the mesh's traffic, a message a line. Sound and vectors are shown by their shape only."""
    from homehark.traffic import watch
    from homehark_shared.config import load_config
    from homehark_shared.logs import start_logging
    from homehark_shared.service import run_until_stopped

    household = load_config(config)
    start_logging(household.secrets())
    run_until_stopped(watch(household, topic))
