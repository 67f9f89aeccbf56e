"""`homehark backup` and `homehark restore`."""

from pathlib import Path
from typing import Annotated

import typer

from homehark.options import DEFAULT_CONFIG, ConfigPath


def backup(
    file: Annotated[Path, typer.Argument(help="The zip to write.")], config: ConfigPath = DEFAULT_CONFIG
) -> None:
    """Save the key, history, settings, clips, examples and models. homehark may keep running."""
    from homehark_notify.storage.backup import back_up
    from homehark_shared.config import load_config

    count = back_up(load_config(config).data_dir, file)
    print(f"Saved {count} files in {file}. Keep it private: it holds sound. {config} is not in it.")


def restore(
    file: Annotated[Path, typer.Argument(help="A backup.")], config: ConfigPath = DEFAULT_CONFIG
) -> None:
    """Bring a backup back, while homehark is stopped. What it replaces is kept aside."""
    from homehark_notify.storage import backup
    from homehark_shared.config import load_config

    folder = load_config(config).data_dir
    aside = backup.restore(file, folder)
    print(f"Restored {folder}." + (f" What was there is now in {aside}." if aside else ""))
