"""`homehark record`: start and stop recording examples of an action."""

from typing import Annotated

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath


def record(
    wearer: Annotated[str, typer.Argument(help="The wearer's name or id.")],
    action: Annotated[str, typer.Argument(help="What they are about to do, such as cooking; or `stop`.")],
    config: ConfigPath = DEFAULT_CONFIG,
) -> None:
    """Record examples of an action for `homehark train actions`. homehark must be running."""
    import asyncio

    from homehark.recording import ask_to_record, find_wearer
    from homehark_notify.actions import MAX_RECORDING
    from homehark_shared.config import load_config
    from homehark_shared.examples import clean_label

    household = load_config(config)
    wearer_id = find_wearer(household, wearer)
    label = None if action.strip().lower() == "stop" else clean_label(action)
    asyncio.run(ask_to_record(household, wearer_id, label))
    if label:
        minutes = MAX_RECORDING.seconds // 60
        print(f"Recording {label} for up to {minutes} minutes. End with: homehark record {wearer_id} stop")
    else:
        examples = household.examples_dir / wearer_id
        print(f"Stopped. Learn with: homehark train actions {examples} --out {household.models_dir}")
