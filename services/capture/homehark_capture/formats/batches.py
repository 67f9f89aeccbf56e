"""Motion as JSON or msgpack, from any device."""

from itertools import groupby
from typing import Any

import msgspec
import numpy as np

from homehark_capture.formats import units
from homehark_capture.formats.clock import Clock
from homehark_capture.formats.sensor_logger import SensorLogger, is_sensor_logger
from homehark_capture.formats.tracks import MAX_VALUE, Quantity, Track, combine
from homehark_shared.arrays import Floats
from homehark_shared.config.sources import PushedMotion
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Placement, Samples

STAMPS_TO_TELL_UNIT = 10
MAX_DRIFT_S = 2.0
MAX_SAMPLES = 60_000
BARREN_AFTER_S = 8.0


class Batches:
    """Reads one sensor's messages. `read` each as it comes, and collect what is `due` now and then."""

    def __init__(self, source: PushedMotion, placement: Placement) -> None:
        self._source = source
        watch = placement == "wrist" if source.watch is None else source.watch
        self._logger = SensorLogger(source, watch=watch)
        self._barren_since_s: float | None = None
        self._clock = Clock()
        self._time_unit: str | None = source.time_unit
        self._unread: list[tuple[Floats, dict[Quantity, Floats]]] = []
        self._counted_s = -np.inf

    def read(self, payload: bytes, now_s: float) -> list[Samples]:
        message = _decode(payload)
        if not is_sensor_logger(message):
            return self._mapped(message, now_s)
        self._logger.take(message, now_s)
        if batches := self.due(now_s):
            return batches
        if self._barren_since_s is None:
            self._barren_since_s = now_s
        elif now_s - self._barren_since_s > BARREN_AFTER_S:
            raise HomeharkError(self._logger.missing)
        return []

    def tidied(self, batches: list[Samples], now_s: float) -> list[Samples]:
        """With those that are due by now, and joined: some devices send each sample alone."""
        runs = groupby(batches + self.due(now_s), lambda one: (one.gyro is None, one.mag is None))
        return [Samples.joined(list(alike)) for _, alike in runs]

    def due(self, now_s: float) -> list[Samples]:
        """Batches that have waited long enough for an earlier one."""
        if batches := self._logger.due(now_s):
            self._barren_since_s = None
        return batches

    def _mapped(self, message: Any, now_s: float) -> list[Samples]:
        source, fields = self._source, self._source.fields
        rows = _find(message, fields.samples or "samples")
        if rows is None and fields.samples:
            raise HomeharkError(f"the message has no '{fields.samples}'; check fields.samples")
        rows = message if rows is None else rows
        if rows == []:
            return []
        acc = _vectors(rows, fields.ax, fields.ay, fields.az)
        if acc is None:
            raise HomeharkError(f"the message has no '{fields.ax}'; name its fields under `fields`")
        values: dict[Quantity, Floats] = {"acc": acc * units.ACCELERATION[source.acc_unit or "m/s2"]}
        if (gyro := _vectors(rows, fields.gx, fields.gy, fields.gz)) is not None:
            values["gyro"] = gyro * units.ROTATION[source.gyro_unit or "rad/s"]
        if (mag := _vectors(rows, fields.mx, fields.my, fields.mz)) is not None:
            values["mag"] = mag
        stamps = _column(rows, fields.time)
        if stamps is not None and len(stamps) == len(acc):
            return self._stamped(stamps, values)
        return _samples(self._count(len(acc), now_s), values)

    def _stamped(self, stamps: list[Any], values: dict[Quantity, Floats]) -> list[Samples]:
        if isinstance(stamps[0], str) and ":" in stamps[0]:
            return _samples(np.array([self._clock.seconds(str(stamp)) for stamp in stamps]), values)
        self._unread.append((_numbers(stamps, self._source.fields.time), values))
        if not self._time_unit and sum(len(times) for times, _ in self._unread) < STAMPS_TO_TELL_UNIT:
            return []
        unread, self._unread = self._unread, []
        if not self._time_unit:
            known = np.concatenate([times[np.abs(times) < MAX_VALUE] for times, _ in unread])
            if not len(known):
                raise HomeharkError(f"'{self._source.fields.time}' holds no time")
            self._time_unit = units.time_unit_of(known)
        scale = units.TIME[self._time_unit]
        return [batch for times, values in unread for batch in _samples(times * scale, values)]

    def _count(self, samples: int, now_s: float) -> Floats:
        """Times for samples that have none: evenly spaced at a known rate, or else the time of arrival."""
        rate_hz = self._source.rate_hz
        if not rate_hz:
            if samples > 1:
                raise HomeharkError(
                    f"the samples have no '{self._source.fields.time}'; set fields.time or rate_hz"
                )
            return np.array([now_s])
        if now_s - (self._counted_s + samples / rate_hz) > MAX_DRIFT_S:
            self._counted_s = now_s - samples / rate_hz
        time_s = self._counted_s + np.arange(1, samples + 1) / rate_hz
        self._counted_s = float(time_s[-1])
        return time_s


def _decode(payload: bytes) -> Any:
    text = payload.removeprefix(b"\xef\xbb\xbf")
    try:
        return msgspec.json.decode(text) if text[:1] < b"\x80" else msgspec.msgpack.decode(payload)
    except (ValueError, TypeError, OverflowError, RecursionError, msgspec.DecodeError) as error:
        raise HomeharkError(f"the message is neither valid JSON nor msgpack: {error!s:.80}") from None


def _find(value: Any, path: str) -> Any:
    for step in path.split("."):
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _column(rows: Any, path: str) -> list[Any] | None:
    """One field of every sample, whether they come as a list, as columns or singly."""
    if isinstance(rows, list) and isinstance(rows[0], dict | list):
        _refuse_too_many(rows)
        found = [_find(row, path) for row in rows]
    else:
        value = _find(rows, path)
        found = value if isinstance(value, list) else [value]
        _refuse_too_many(found)
    return found if any(value is not None for value in found) else None


def _refuse_too_many(samples: list[Any]) -> None:
    if len(samples) > MAX_SAMPLES:
        raise HomeharkError(f"the message has more than {MAX_SAMPLES:,} samples")


def _numbers(values: list[Any], name: str) -> Floats:
    try:
        numbers = np.array([np.nan if value is None else float(value) for value in values])
    except (TypeError, ValueError, OverflowError):
        raise HomeharkError(f"'{name}' is not a number") from None
    return np.where(np.abs(numbers) < MAX_VALUE, numbers, np.nan)


def _vectors(rows: Any, *paths: str) -> Floats | None:
    columns = [_column(rows, path) for path in paths]
    if not any(columns):
        return None
    if len({len(column or ()) for column in columns}) > 1:
        raise HomeharkError(f"{', '.join(paths)} must all be there, with as many values each")
    return np.column_stack(
        [_numbers(column or [], path) for column, path in zip(columns, paths, strict=True)]
    )


def _samples(time_s: Floats, values: dict[Quantity, Floats]) -> list[Samples]:
    if any(len(xyz) != len(time_s) for xyz in values.values()):
        raise HomeharkError("the sensors in one message must have as many samples each")
    return list(combine({quantity: Track(time_s, xyz).measured() for quantity, xyz in values.items()}))
