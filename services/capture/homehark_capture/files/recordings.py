"""Finds the recordings under a path, and tells sound from motion."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from homehark_capture.files.motion import TABLE_SUFFIXES, export_in
from homehark_capture.files.places import MAX_DEPTH, Place, blamed_on, entered, inside
from homehark_capture.files.table import NotMotion, Table
from homehark_shared.config.sources import Units
from homehark_shared.errors import HomeharkError
from homehark_shared.topics import Medium

SOUND_NAME = re.compile(
    r".*\.(3gp|aac|ac3|aiff?|amr|asf|au|avi|caf|dav|flac|flv|m2ts|m4[abv]|mk[av]|mov|mp[234]|mpe?g|mts|og[agv]"
    r"|opus|ts|wav|webm|wm[av]|wv)",
    re.DOTALL,
)
"""What is picked out of a folder. A file that is named outright is tried whatever its suffix."""

log = logging.getLogger("homehark.capture")


@dataclass(frozen=True)
class Recording:
    place: Place
    medium: Medium

    @property
    def name(self) -> str:
        return str(self.place).rstrip("/")

    @property
    def path(self) -> Path:
        """Its own file or folder, or the zip that holds it."""
        return self.place if isinstance(self.place, Path) else Path(str(self.place.root.filename))


def find_recordings(path: Path) -> Iterator[Recording | HomeharkError]:
    """In order of name. What cannot be looked into comes as an error, so that the rest is still found."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        found = list(_under(path, set(), 0))
        yield from found or [HomeharkError(f"{path}: it holds no sound or motion recording")]
    elif path.suffix.lower() in (".xls", ".xlsx", ".json", ".sqlite"):
        yield HomeharkError(f"{path}: export the recording as CSV")
    else:
        yield Recording(
            path, "motion" if path.suffix.lower() in TABLE_SUFFIXES or _is_motion(path) else "sound"
        )


def _under(place: Place, seen: set[Path], depth: int) -> Iterator[Recording | HomeharkError]:
    try:
        with blamed_on(place):
            if isinstance(place, Path):
                if (real := place.resolve(strict=True)) in seen:
                    return
                seen.add(real)
            if depth > MAX_DEPTH:
                raise HomeharkError(f"folders are nested deeper than {MAX_DEPTH} levels")
            folder = entered(place)
            export, held = export_in(folder), inside(folder)
    except HomeharkError as error:
        yield error
        return
    if export:
        yield Recording(folder, "motion")
    exported = {one.name.lower() for one in export.values()}
    for one in held:
        name = one.name.lower()
        if one.is_dir() or (name.endswith(".zip") and isinstance(one, Path)):
            yield from _under(one, seen, depth + 1)
        elif name.endswith(".zip"):
            yield HomeharkError(f"{one}: a zip inside a zip; unpack the outer one first")
        elif SOUND_NAME.fullmatch(name):
            yield Recording(one, "sound")
        elif name.endswith(TABLE_SUFFIXES) and name not in exported:
            if _is_motion(one, if_faulty=True):
                yield Recording(one, "motion")
            elif name.endswith(".csv") and folder.name != "meta":  # phyphox keeps its notes in meta/.
                log.warning("passed over %r, which has no header of motion", str(one))


def _is_motion(file: Place, *, if_faulty: bool = False) -> bool:
    try:
        Table(file, Units()).close()
    except NotMotion:
        return False
    except HomeharkError:
        return if_faulty
    return True
