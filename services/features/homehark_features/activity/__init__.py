"""One sensor's samples to activity features four times a second, and to the impacts that could be falls."""

import numpy as np

from homehark_features.activity import impacts, steps
from homehark_features.activity.attitude import GRAVITY_M_S2, RATE_HZ, steadied, unit
from homehark_features.activity.bearing import Bearing
from homehark_features.resample import Resampler
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.activity import PLACEMENTS, STEP_S, ActivityVectors
from homehark_shared.messages.motion import Samples

LAG_S = 0.5
"""A step describes the moment this long before its windows end, so that it sees a little of what follows."""

_KEPT = 2 * impacts.REACH + 16
_EDGE = 12
"""A stream is taken to have been still, before and after, at the mean of this many samples."""
_FULL_SCALE = 250.0
"""Beyond any sensor's range, so that one corrupt sample cannot swamp the running sums."""
_CHUNK = 4096
_NONE: Floats = np.empty(0)
_NO_ROWS: Floats = np.empty((0, 0), np.float32)


class ActivityFeatures:
    """Stateful, in bounded memory; the result does not depend on how samples are cut into batches.

    Gaps of up to 2 s are bridged. A longer one ends the windows as `flush` does, but keeps the body frame.
    """

    def __init__(self, placement: str) -> None:
        if placement not in PLACEMENTS:
            raise HomeharkError(f"activities need a sensor at the {', '.join(PLACEMENTS)}; not {placement}")
        self._resampler = Resampler(RATE_HZ)
        self._bearing = Bearing()
        self._steps: list[tuple[Floats, Floats, Floats]] = []
        self._impacts: list[tuple[Floats, Floats]] = []
        self._begin(0.0)

    def push(self, samples: Samples) -> ActivityVectors:
        """Take ordered samples, as a `MotionStream` gives them."""
        for run in self._resampler.push(samples.time_s, _columns(samples)):
            if run.fresh:
                self._end()
                self._begin(run.time_s[0])
            for start in range(0, len(run.values), _CHUNK):
                self._extend(run.values[start : start + _CHUNK])
        return self._collect()

    def flush(self) -> ActivityVectors:
        """Describe the impacts that are still waiting for their aftermath, with whatever there is of it."""
        self._end()
        self._resampler = Resampler(RATE_HZ)
        return self._collect()

    def _begin(self, origin_s: float) -> None:
        self._origin_s = origin_s
        self._signal: Floats = np.empty((0, 7))
        self._count = self._stepped = self._searched = 0

    def _extend(self, values: Floats) -> None:
        self._signal = np.concatenate([self._signal, values])
        self._count += len(values)
        due = int((self._count / RATE_HZ - LAG_S) / STEP_S + 1 + 1e-6)
        if due <= self._stepped:
            return
        if not self._stepped:
            self._signal = np.concatenate([_still(self._signal[:_EDGE], _KEPT), self._signal])
        time_s = np.arange(self._stepped, due) * STEP_S
        age = ((time_s + LAG_S) * RATE_HZ).astype(int)
        ends = age + len(self._signal) - self._count
        steady = steadied(self._signal)
        self._steps.append(
            (self._origin_s + time_s, *steps.describe(self._signal, steady, ends, age, self._bearing))
        )
        self._stepped = due
        self._search(self._signal, steady, len(self._signal) - self._count, self._count - impacts.REACH)
        self._signal = self._signal[-_KEPT:]

    def _end(self) -> None:
        if self._stepped:
            padded = np.concatenate([self._signal, _still(self._signal[-_EDGE:], impacts.REACH)])
            self._search(padded, steadied(padded), len(self._signal) - self._count, self._count)
        self._begin(0.0)

    def _search(self, signal: Floats, steady: Floats, zero: int, stop: int) -> None:
        """Look for impacts up to sample `stop` of the run, whose first sample is row `zero` of `signal`."""
        if stop <= self._searched:
            return
        peaks = impacts.find(signal, zero + self._searched, zero + stop)
        self._searched = stop
        if len(peaks):
            at = peaks - zero
            seen = np.column_stack([at, self._count - at])
            self._impacts.append(
                (self._origin_s + at / RATE_HZ, impacts.describe(signal, steady, peaks, seen))
            )

    def _collect(self) -> ActivityVectors:
        time_s, features, movement = map(
            np.concatenate, zip(*self._steps or [(_NONE, _NO_ROWS, _NONE)], strict=True)
        )
        impact_s, described = map(np.concatenate, zip(*self._impacts or [(_NONE, _NO_ROWS)], strict=True))
        self._steps, self._impacts = [], []
        return ActivityVectors(
            time_s=time_s, features=features, movement=movement, impact_s=impact_s, impacts=described
        )


def impacts_of(samples: Samples) -> tuple[Floats, Floats]:
    """The `impact_s` and `impacts` of one whole recording with no gap, without the cost of its steps."""
    (run,) = Resampler(RATE_HZ).push(samples.time_s, _columns(samples))
    count = len(run.values)
    signal = np.concatenate(
        [_still(run.values[:_EDGE], impacts.REACH), run.values, _still(run.values[-_EDGE:], impacts.REACH)]
    )
    peaks = impacts.find(signal, impacts.REACH, impacts.REACH + count)
    if not len(peaks):
        return _NONE, _NO_ROWS
    at = peaks - impacts.REACH
    return run.time_s[at], impacts.describe(
        signal, steadied(signal), peaks, np.column_stack([at, count - at])
    )


def _columns(samples: Samples) -> Floats:
    values = np.zeros((len(samples.time_s), 7))
    values[:, :3] = samples.acc
    if samples.gyro is not None:
        values[:, 3:6], values[:, 6] = samples.gyro, 1
    return np.clip(values, -_FULL_SCALE, _FULL_SCALE)


def _still(edge: Floats, count: int) -> Floats:
    row = edge.mean(axis=0)
    if edge[:, :3].std(axis=0).max() > 1:
        row[:3] = GRAVITY_M_S2 * unit(row[:3])
    row[3:6] = 0
    return np.tile(row, (count, 1))
