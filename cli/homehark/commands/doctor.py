"""`homehark doctor`: what works, and what to change."""

from typing import Annotated

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath


def doctor(
    config: ConfigPath = DEFAULT_CONFIG,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="How long to listen to the sources.")] = 12,
    trust_capture: Annotated[
        bool,
        typer.Option(
            "--trust-capture",
            help="Take a running capture's word for a source that cannot be heard from here.",
        ),
    ] = False,
) -> None:
    """Check the config, key, broker, Home Assistant, phones and every source, showing live levels."""
    import asyncio
    import logging

    from homehark.checkup import check_up
    from homehark_shared.config import load_config
    from homehark_shared.logs import start_logging

    household = load_config(config)
    start_logging(household.secrets(), logging.ERROR)
    if not asyncio.run(check_up(household, seconds, trust_capture)):
        raise typer.Exit(1)
