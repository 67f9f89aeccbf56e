"""A body recording: a folder with one motion file for each placement, such as `thigh.csv` and `shank.csv`."""

import re
from pathlib import Path

from homehark_capture.files.motion import TABLE_SUFFIXES, export_in
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import PLACEMENTS
from homehark_shared.messages.motion import Placement


def body_files(folder: Path) -> dict[Placement, Path]:
    """Empty if the folder is no body recording. A sensor's file may also be a phone app's zip or folder."""
    names = {placement.replace("_", ""): placement for placement in PLACEMENTS}
    files: dict[Placement, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else []:
        placement = names.get(re.sub(r"[ _-]", "", path.stem.lower()))
        if placement and (path.suffix.lower() in (*TABLE_SUFFIXES, ".zip") or _is_export(path)):
            if placement in files:
                raise HomeharkError(f"{files[placement]} and {path.name} are both the {placement} sensor")
            files[placement] = path
    return files


def _is_export(path: Path) -> bool:
    return path.is_dir() and bool(export_in(path))
