"""Motion recordings: one CSV file, or a phone app's export of one file per sensor."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from homehark_capture.files.places import Place, Progress, blamed_on, entered, inside
from homehark_capture.files.table import MAX_LINE, Table
from homehark_capture.formats.sensor_logger import watch_in_si
from homehark_capture.formats.tracks import NO_READINGS, REACH_S, Quantity, Track, combine, leading
from homehark_shared.config.sources import Units
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Placement, Samples

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
PHONE_FILES = ("totalacceleration", "accelerometer", "linearacceleration", "linearaccelerometer", "gravity")
PHONE_FILES_BESIDE = ("gyroscope", "magnetometer")
WATCH_FILE = "wristmotion"


def export_in(folder: Place) -> dict[str, Place]:
    """The tables of a Sensor Logger or phyphox export by sensor; none if the folder is no export."""
    tables = {
        re.sub(r"[ _]", "", one.name.lower().rpartition(".")[0]): one
        for one in inside(folder)
        if one.name.lower().endswith(TABLE_SUFFIXES)
    }
    if not tables.keys() & {*PHONE_FILES, WATCH_FILE}:
        return {}
    # Other tables may be recordings in their own right, unless they bear Sensor Logger's heading.
    names = (*PHONE_FILES, *PHONE_FILES_BESIDE, WATCH_FILE, "metadata", "annotation")
    return {name: one for name, one in tables.items() if name in names or "seconds_elapsed" in _start(one)}


def read_motion(
    path: Place,
    given: Units | None = None,
    *,
    placement: Placement | None = None,
    progress: Progress | None = None,
) -> Iterator[Samples]:
    """A file, folder or zip as batches in SI units, in the order written and on the device's clock.

    `given` names units that the headings do not. At the wrist, an export's watch is preferred to its phone.
    """
    with blamed_on(path), ExitStack() as stack:
        files, sign = _files(entered(path), placement)
        tables = [stack.enter_context(closing(Table(file, given or Units()))) for file in files]
        quantity = leading({quantity for table in tables for quantity in table.columns.axes})
        lead = next(table for table in tables if quantity in table.columns.axes)
        others = {
            other: _Follower(table, other)
            for table in tables
            for other in table.columns.axes
            if other not in lead.columns.axes and other in ("gravity", "gyro", "mag")
        }
        found = False
        for tracks in lead:
            if len(time_s := tracks[quantity].time_s):
                tracks |= {name: one.around(time_s.min(), time_s.max()) for name, one in others.items()}
                for batch in combine(watch_in_si(tracks) if quantity == "linear" else tracks, sign):
                    found = True
                    yield batch
            if progress:
                progress(lead.share_read)
        if not found:
            raise HomeharkError("no row below the header has both a time and all three axes of acceleration")


class _Follower:
    """Another sensor's file, read only as far as the accelerometer's has been."""

    def __init__(self, table: Table, quantity: Quantity) -> None:
        self._blocks = (tracks[quantity] for tracks in table)
        self._held = NO_READINGS

    def around(self, start_s: float, end_s: float) -> Track:
        while True:
            self._held = self._held.where(self._held.time_s > start_s - REACH_S)
            if (self._held.time_s[-1:] >= end_s).any() or (block := next(self._blocks, None)) is None:
                return self._held
            self._held = self._held.then(block)


def _files(place: Place, placement: Placement | None) -> tuple[list[Place], int]:
    """The tables to read, and the sign of their acceleration."""
    if not place.is_dir():
        return [place], 1
    if not (export := export_in(place)):
        held = [one for one in inside(place) if one.name.lower().endswith(TABLE_SUFFIXES)]
        held = held or [one for one in inside(place) if one.is_dir() and not _is_link(one)]
        if len(held) != 1:
            raise HomeharkError("it does not hold exactly one motion recording")
        return _files(held[0], placement)
    phone = [export[name] for name in (*PHONE_FILES, *PHONE_FILES_BESIDE) if _has_rows(export.get(name))]
    has_phone = any(_has_rows(export.get(name)) for name in PHONE_FILES)
    if WATCH_FILE in export and (placement == "wrist" or not has_phone):
        return [export[WATCH_FILE]], 1
    return phone, -1 if "metadata" in export and _has_ios_signs(export["metadata"]) else 1


def _is_link(place: Place) -> bool:
    return isinstance(place, Path) and place.is_symlink()


def _start(file: Place) -> str:
    with file.open("rb") as opened:
        return opened.read(MAX_LINE).decode(errors="replace").lower()


def _has_rows(file: Place | None) -> bool:
    """A sensor that was switched on but that the phone lacks leaves an empty file."""
    return file is not None and bool(_start(file))


def _has_ios_signs(metadata: Place) -> bool:
    words = re.split(r'[,;\t\r\n"]', _start(metadata))
    return "ios" in words and "true" not in words  # The one true or false there is `standardisation`.
