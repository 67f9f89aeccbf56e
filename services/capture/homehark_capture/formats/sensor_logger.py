"""What the Sensor Logger app pushes, over HTTP or MQTT alike."""

import logging
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np

from homehark_capture.formats.tracks import NO_READINGS, REACH_S, Quantity, Track, combine
from homehark_capture.formats.units import G
from homehark_shared.config.sources import PushedMotion
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

SENSORS: dict[str, Quantity] = {
    "totalacceleration": "acc",
    "accelerometer": "linear",
    "gravity": "gravity",
    "gyroscope": "gyro",
    "magnetometer": "mag",
}
WATCH: dict[str, Quantity] = {"acceleration": "linear", "gravity": "gravity", "rotationRate": "gyro"}
WAIT_S = 2.0
"""How long later batches wait for one that they overtook."""
MAX_WAITING = 50
TOO_LATE_S = 4.0
"""Later than this, a batch would pass for a clock that was set back, and be spliced onto the present."""
OTHER_PHONE_AFTER_S = 30.0
MAX_CARRIED = 2000

log = logging.getLogger("homehark.capture")


class _Reading(msgspec.Struct):
    name: str
    time: float = 0.0
    values: Any = None
    accuracy: Any = None


class _Push(msgspec.Struct, rename="camel"):
    payload: list[_Reading]
    message_id: int = 0
    session_id: str = ""
    device_id: str = ""


def is_sensor_logger(message: object) -> bool:
    return isinstance(message, dict) and "messageId" in message and "payload" in message


def watch_in_si(tracks: dict[Quantity, Track]) -> dict[Quantity, Track]:
    """A watch reports in g with iOS's signs unless standardised, and only gravity's size tells which."""
    gravity = tracks.get("gravity", NO_READINGS).xyz
    if not len(gravity) or np.median(np.linalg.norm(gravity, axis=1)) > G / 2:
        return tracks
    return {
        quantity: Track(track.time_s, -G * track.xyz) if quantity in ("linear", "gravity") else track
        for quantity, track in tracks.items()
    }


class SensorLogger:
    """One phone's or one watch's batches, put back in order."""

    def __init__(self, source: PushedMotion, *, watch: bool) -> None:
        self._source = source
        self._watch = watch
        self._device, self._session = "", ""
        self._heard_s = -np.inf
        self._next = 0
        self._newest_s = -np.inf
        self._waiting: dict[int, tuple[float, dict[Quantity, Track]]] = {}
        self._carried: dict[Quantity, Track] = {}
        self._android = False

    def take(self, message: object, now_s: float) -> None:
        try:
            push = msgspec.convert(message, _Push, strict=False)
        except msgspec.ValidationError as error:
            raise HomeharkError(f"not a Sensor Logger batch: {error}") from None
        if self._source.device_id not in (None, push.device_id):
            return
        if push.device_id != self._device and now_s - self._heard_s < OTHER_PHONE_AFTER_S:
            raise HomeharkError(
                f"two phones send here, {self._device!r:.40} and {push.device_id!r:.40}; "
                "give each its own topic or token, or set device_id"
            )
        tracks = self._tracks(push.payload)
        if (push.device_id, push.session_id) != (self._device, self._session):
            self._device, self._session, self._next = push.device_id, push.session_id, push.message_id
            self._waiting, self._carried, self._android = {}, {}, False
        self._heard_s = now_s
        # A batch does not name its platform, but only Android sends either of these.
        self._android |= "acc" in tracks or any(reading.accuracy is not None for reading in push.payload)
        self._waiting[push.message_id] = (now_s, tracks)

    def due(self, now_s: float) -> list[Samples]:
        batches: list[Samples] = []
        while self._waiting:
            number = min(self._waiting)
            patient = now_s - min(since_s for since_s, _ in self._waiting.values()) < WAIT_S
            if number > self._next and patient and len(self._waiting) < MAX_WAITING:
                break
            overtaken, self._next = number < self._next, max(self._next, number + 1)
            for batch in self._samples(self._waiting.pop(number)[1]):
                if not overtaken:
                    self._newest_s = batch.time_s[-1]
                if batch.time_s[0] > self._newest_s - TOO_LATE_S or not overtaken:
                    batches.append(batch)
                else:
                    log.warning("dropped a Sensor Logger batch that came over %g s late", TOO_LATE_S)
        return batches

    @property
    def missing(self) -> str:
        """Why batches may arrive and give no samples."""
        if self._watch:
            return "Sensor Logger sends no wrist motion; turn it on, or set watch: false to use the phone's"
        return "Sensor Logger sends no acceleration with gravity; turn on both Accelerometer and Gravity"

    def _tracks(self, readings: list[_Reading]) -> dict[Quantity, Track]:
        rows: dict[Quantity, list[tuple[Any, ...]]] = defaultdict(list)
        try:
            for reading in readings:
                values = reading.values
                if self._watch and reading.name == "wrist motion":
                    for name, quantity in WATCH.items():
                        rows[quantity].append((reading.time, *(values.get(name + axis) for axis in "XYZ")))
                elif not self._watch and reading.name in SENSORS:
                    rows[SENSORS[reading.name]].append((reading.time, values["x"], values["y"], values["z"]))
            tables = {quantity: np.array(table, float) for quantity, table in rows.items()}
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
            raise HomeharkError("a Sensor Logger reading lacks numbers for x, y and z") from None
        tracks = {
            quantity: Track(table[:, 0] / 1e9, table[:, 1:]).measured() for quantity, table in tables.items()
        }
        return watch_in_si(tracks) if self._watch else tracks

    def _samples(self, tracks: dict[Quantity, Track]) -> list[Samples]:
        # A batch is cut at any reading, so a sample's gravity or rotation may have come with the last one.
        for quantity in ("gravity", "gyro", "mag"):
            track = self._carried.get(quantity, NO_READINGS).then(tracks.get(quantity, NO_READINGS))
            if len(track.time_s):
                tracks[quantity] = track
                recent = track.where(np.abs(track.time_s - track.time_s[-1]) < REACH_S)
                self._carried[quantity] = Track(recent.time_s[-MAX_CARRIED:], recent.xyz[-MAX_CARRIED:])
        if "acc" in tracks:
            self._carried["acc"] = NO_READINGS
        elif "acc" in self._carried or not {"linear", "gravity"} <= tracks.keys():
            return []
        as_android = self._android or self._watch or self._source.standardised
        return list(combine(tracks, 1 if as_android else -1))
