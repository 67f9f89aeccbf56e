"""One CSV file of motion, as apps write it and as spreadsheets save it again."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from operator import itemgetter

import numpy as np

from homehark_capture.files.columns import Columns, read_header, unit_named
from homehark_capture.files.places import Place, blamed_on, opened
from homehark_capture.formats import units
from homehark_capture.formats.clock import Clock
from homehark_capture.formats.tracks import MAX_VALUE, Quantity, Track
from homehark_shared.arrays import Floats
from homehark_shared.config.sources import Units
from homehark_shared.errors import HomeharkError

HEADER_WITHIN_LINES = 100
MAX_LINE = 20_000
ROWS_AT_ONCE = 2000
COARSEST_STAMPS_S = 0.9
_SEPARATORS = ",;\t|"
_MISSING = {"", "-", "--", "na", "n/a", "#n/a", "null", "none", "?"}


class NotMotion(HomeharkError):
    """A table of something else, which a search through a folder passes over."""


class Table:
    """Opening reads the header. Iterating gives blocks of tracks in SI units."""

    def __init__(self, place: Place, given: Units) -> None:
        self.place = place
        self._clock = Clock()
        self._decimal_comma = False
        self._fault: HomeharkError | None = None
        with blamed_on(place):
            self._file, self._size = opened(place)
            try:
                self._text = io.TextIOWrapper(self._file, "utf-8-sig", errors="replace")
                self._find_header(given)
            except BaseException:
                self.close()
                raise
        self._time_unit = self.columns.time_unit

    def close(self) -> None:
        self._file.close()

    @property
    def share_read(self) -> float:
        return self._file.tell() / self._size

    def _lines(self) -> Iterator[str]:
        while line := self._text.readline(MAX_LINE):
            if len(line) >= MAX_LINE:
                raise NotMotion(f"a line is longer than {MAX_LINE:,} characters")
            yield line

    def _find_header(self, given: Units) -> None:
        lines, nearly = self._lines(), None
        for number, line in enumerate(islice(lines, HEADER_WITHIN_LINES), 1):
            if "\0" in line:
                raise NotMotion("it is not UTF-8 text; save it as CSV in UTF-8")
            for separator in [mark for mark in _SEPARATORS if mark in line] or [" "]:
                headings = _cells(line, separator)
                try:
                    columns = read_header(headings, self.place.name, given)
                except HomeharkError as error:  # A title may look like half a header.
                    nearly = HomeharkError(f"line {number}: {error}")
                    continue
                if columns:
                    below = next(lines, "")
                    self._headings = _with_units(headings, _cells(below, separator))
                    self.columns: Columns = read_header(self._headings, self.place.name, given) or columns
                    self._line, self._separator, self._rest = number, separator, chain([below], lines)
                    return
        raise nearly or NotMotion("no header names the time and the acceleration, as time,ax,ay,az would")

    def __iter__(self) -> Iterator[dict[Quantity, Track]]:
        with blamed_on(self.place):
            while lines := list(islice(self._rest, ROWS_AT_ONCE)):
                numbers = self._numbers(lines)
                self._line += len(lines)
                numbers = numbers[np.abs(numbers[:, 0]) < MAX_VALUE]
                if len(numbers):
                    yield self._tracks(numbers)
                if self._fault:  # Only now, as the rows above it may hold a fall.
                    raise self._fault

    def _tracks(self, numbers: Floats) -> dict[Quantity, Track]:
        self._time_unit = self._time_unit or units.time_unit_of(numbers[:, 0])
        time_s = numbers[:, 0] * units.TIME[self._time_unit]
        steps_s = np.diff(np.unique(time_s))
        if len(time_s) > 5 * (len(steps_s) + 1) and (steps_s > COARSEST_STAMPS_S).all():
            raise HomeharkError("its time stamps have lost their fractions of a second; export it again")
        values = numbers[:, 1:].clip(-MAX_VALUE, MAX_VALUE).reshape(len(time_s), -1, 3)
        return {
            quantity: Track(time_s, values[:, at] * factor).measured()
            for at, (quantity, factor) in enumerate(self.columns.to_si.items())
        }

    def _numbers(self, lines: list[str]) -> Floats:
        """(rows, 1 + 3 per quantity), with NaN where a value is missing."""
        wanted = [self.columns.time, *chain.from_iterable(self.columns.axes.values())]
        separator, width = self._separator, len(self._headings)
        if not self._decimal_comma and {line.count(separator) for line in lines} == {width - 1}:
            try:  # Clean numbers, several times faster.
                return np.loadtxt(lines, delimiter=separator, usecols=wanted, comments=None, ndmin=2)
            except ValueError:
                pass
        pick, table = itemgetter(*wanted), []
        for number, line in enumerate(lines, self._line + 1):
            row = _cells(line, separator)
            cells = pick(row + [""] * (width - len(row)))
            # Titles, totals, repeated headers, comments and empty rows have no time.
            if not re.match(r"\s*([A-Za-z]{3,9}\b.*\d:\d|[-+.,']?\d)", cells[0]) or not "".join(cells[1:]):
                continue
            try:
                if any(cell.strip() for cell in row[width:]):
                    raise HomeharkError(
                        "there are more values than headings; is a comma the decimal mark too?"
                    )
                self._decimal_comma |= any("," in cell and "." not in cell for cell in cells[1:])
                values = [self._number(cell) for cell in cells[1:]]
                table.append([self._time(cells[0]), *values])
            except HomeharkError as error:
                if line.endswith("\n"):  # Otherwise the logger died in the middle of it.
                    self._fault = HomeharkError(f"line {number}: {error}")
                break
        return np.array(table, float).reshape(-1, len(wanted))

    def _time(self, cell: str) -> float:
        if ":" not in cell:
            return self._number(cell)
        self._time_unit = "s"
        return self._clock.seconds(cell)

    def _number(self, cell: str) -> float:
        try:
            if not self._decimal_comma:
                return float(cell)
        except ValueError:
            pass
        text = re.sub(r"[\s'\u2019]", "", cell).replace("\u2212", "-")
        group = "." if self._decimal_comma else ","
        if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}(\{group}\d{{3}})+([^{group}\d]\d*)?", text):
            text = text.replace(group, "")
        try:
            return np.nan if text.lower() in _MISSING else float(text.replace(",", "."))
        except ValueError:
            raise HomeharkError(f"{cell!r:.40} is not a number") from None


def _cells(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split() if separator == " " else line.rstrip("\n").split(separator)
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _with_units(headings: list[str], below: list[str]) -> list[str]:
    """Some loggers give the units in a row of their own."""
    if len(below) != len(headings) or not any(map(unit_named, below)):
        return headings
    return [f"{name} ({unit.strip(' ()[]')})" for name, unit in zip(headings, below, strict=True)]
