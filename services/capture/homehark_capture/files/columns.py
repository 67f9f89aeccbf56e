"""What the headings of a motion table mean."""

import re
import unicodedata
from dataclasses import dataclass

from homehark_capture.formats import units
from homehark_capture.formats.sensor_logger import SENSORS
from homehark_capture.formats.tracks import Quantity
from homehark_shared.config.sources import Units
from homehark_shared.errors import HomeharkError

_TIME = ["time", "timestamp", "datetime", "t", "ts", "epoch", "unixtime", "epochtime", "secondselapsed"]
_TIME += ["elapsed", "elapsedtime", "seconds", "millis", "zeit", "temps", "tiempo", "date"]
"""The best first."""
_UNITS = {
    "m/s2": r"m[/_ ]?s(ec)?[-^*\u2212\u00b2\ufffd\u00e2]*2?|m/s/s|mps2",
    "g": r"g|gs|g's",
    "mg": r"mg|milli-?g",
    "rad/s": r"rad(ians?)?[/_ ]?s(ec(ond)?)?(\^?-1)?",
    "deg/s": r"(deg(rees?)?|\u00e2?[o\u00b0\ufffd])[/_ ]?s(ec(ond)?)?(\^?-1)?|dps",
    "s": r"s|secs?|seconds",
    "ms": r"ms|msec|millis(econds)?",
    "us": r"[u\u00b5\u03bc\ufffd]s|micros(econds)?",
    "ns": r"ns|nanos(econds)?",
    "ut": r"[u\u00b5\u03bc\ufffd]t",
}
_NAMES: dict[Quantity, str] = {
    "linear": r"(lin(ear)?|user)_?(acc\w*)",
    "gravity": r"grav(ity)?",
    "acc": r"a|gf|gforce|(total|raw)?acc(el(eration|erometer)?)?",
    "gyro": r"g|w|gyr(o(scope)?)?|rotationrate|angularvelocity",
    "mag": r"m|b|mag(n|netometer|neticfield)?",
}
_BY_UNIT: dict[str, Quantity] = {
    "m/s2": "acc",
    "g": "acc",
    "mg": "acc",
    "rad/s": "gyro",
    "deg/s": "gyro",
    "ut": "mag",
}
_HEADING = re.compile(r"(.*?)\s*(?:[(\[]([^()\[\]]*)[)\]])?", re.DOTALL)
MAX_HEADING = 200


@dataclass(frozen=True)
class Columns:
    time: int
    time_unit: str | None
    axes: dict[Quantity, list[int]]
    """Where x, y and z are."""
    to_si: dict[Quantity, float]


def unit_named(text: str, *, of_time: bool = False) -> str | None:
    names = units.TIME if of_time else _BY_UNIT
    return next((unit for unit in names if re.fullmatch(_UNITS[unit], text.strip(" ()[]").lower())), None)


def quantity_named(name: str) -> Quantity | None:
    word = re.sub(r"[^a-z]", "", name.lower())
    return next((quantity for quantity, pattern in _NAMES.items() if re.fullmatch(pattern, word)), None)


def read_header(headings: list[str], file_name: str, given: Units) -> Columns | None:
    """None if these are not the headings of a motion table."""
    named = [_split(heading) for heading in headings]
    times = [(_TIME.index(word), at, unit) for at, (word, unit) in enumerate(named) if word in _TIME]
    found: dict[tuple[Quantity, str], dict[str, tuple[int, str]]] = {}
    # Sensor Logger's files all say x, y, z, and its Accelerometer.csv has no gravity in it.
    logger = "secondselapsed" in dict(named)
    for at, (word, unit) in enumerate(named):
        for sensor, axis in [(word[:-1], word[-1:]), (word[1:], word[:1])]:
            if axis and axis in "xyz" and (quantity := _quantity(sensor, unit, file_name, logger)):
                if found.setdefault((quantity, sensor), {}).setdefault(axis, (at, unit))[0] != at:
                    raise HomeharkError(f"two columns are called {headings[at].strip()!r:.40}")
                break
    likely = [(0, at, unit) for at, (word, unit) in enumerate(named) if word.endswith(("time", "timestamp"))]
    times = times or (likely if len(likely) == 1 else [])
    if not times and any(len(axes) == 3 and sensor for (_, sensor), axes in found.items()):
        raise HomeharkError("no column is clearly the time; call it `time`")
    if not times or not found:
        return None
    _, time, time_unit = min(times)
    columns = Columns(time, _agreed(time_unit, given.time_unit, of_time=True), {}, {})
    if any(sensor == "gf" for _, sensor in found):  # Physics Toolbox's ax has no gravity in it.
        found.pop(("acc", "a"), None)
    for (quantity, sensor), axes in found.items():
        if missing := [axis for axis in "xyz" if axis not in axes]:
            if quantity == "mag" or sum(other == quantity for other, _ in found) > 1:
                continue
            raise HomeharkError(
                f"there is a column {headings[min(axes.values())[0]].strip()!r:.40} but none for {missing[0]}"
            )
        if quantity in columns.axes:
            raise HomeharkError(f"two sets of columns could be the {quantity}; keep one sensor to a file")
        if len({unit_named(unit) for _, unit in axes.values()} - {None}) > 1:
            raise HomeharkError(f"the {quantity} columns are in different units")
        unit = max(unit for _, unit in axes.values()) or ("g" if sensor in ("gf", "gforce") else "")
        columns.axes[quantity] = [axes[axis][0] for axis in "xyz"]
        columns.to_si[quantity] = _to_si(quantity, unit, Units() if logger else given)
    return columns


def _split(heading: str) -> tuple[str, str]:
    """`Acc X (g)`, `acc_x [g]` and `acc_x_g` all give `accx` and `g`."""
    parts = _HEADING.fullmatch(unicodedata.normalize("NFKC", heading[:MAX_HEADING]).strip().lower())
    assert parts
    name, unit = parts[1], parts[2] or ""
    word = re.sub(r"[^a-z]", "", name)
    if not unit and word not in _TIME:
        for cut in re.finditer(r"[_ /]+(in )?", name):
            stem, tail = re.sub(r"[^a-z]", "", name[: cut.start()]), name[cut.end() :]
            if unit_named(tail, of_time=stem in _TIME) and (stem in _TIME or stem.endswith(("x", "y", "z"))):
                return stem, tail
    return word, unit


def _quantity(sensor: str, unit: str, file_name: str, logger: bool) -> Quantity | None:
    stem = re.sub(r"[^a-z]", "", file_name.lower().rpartition(".")[0])
    if logger and not sensor:
        return SENSORS.get(stem, "acc" if "gyro" not in stem and "mag" not in stem else None)
    if logger and sensor == "acceleration":  # The watch's.
        return "linear"
    by_unit = _BY_UNIT.get(unit_named(unit) or "")
    if sensor in ("", "axis"):
        return (quantity_named(stem) if len(stem) > 2 else None) or by_unit or "acc"
    if sensor == "g" and by_unit == "acc":
        return "gravity"
    return quantity_named(sensor.removesuffix("axis")) or by_unit


def _agreed(written: str, given: str | None, *, of_time: bool = False) -> str | None:
    """A heading knows its own unit, so an option fills in only for one that names none."""
    return unit_named(written, of_time=of_time) or given


def _to_si(quantity: Quantity, written: str, given: Units) -> float:
    if quantity == "mag":
        return 1.0
    factors, option = (
        (units.ROTATION, given.gyro_unit) if quantity == "gyro" else (units.ACCELERATION, given.acc_unit)
    )
    unit = _agreed(written, option) or written or next(iter(factors))
    if unit not in factors:
        raise HomeharkError(
            f"the {quantity} is in {written!r:.20}; it must be in {' or '.join(factors)}, "
            f"which --{'gyro' if quantity == 'gyro' else 'acc'}-unit can say"
        )
    return factors[unit]
