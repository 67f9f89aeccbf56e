"""One sensor's batches, however they arrive, as an ordered stream in units that can be right."""

import numpy as np

from homehark_capture import motion_units as units
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

REORDER_S = 0.3
"""How long every sample waits for one that should have come before it."""
HOLE_S = 2.5
"""How long samples after a hole wait for the batch that would fill it."""
RESET_S = 5.0
"""Time that runs back by more than this is a clock that was set, not a late batch."""
STEP_BACK_S = 0.5
"""So is a step back by more than this, if it lands among other samples and not in a hole."""
MAX_HELD = 20_000
"""Samples within one wait: 8 kHz, where real devices stop at 1 kHz."""

_CHUNK = 512
_MEMORY = 4096
"""Released samples that are remembered, to know a repeat."""
_EPSILON_S = 1e-4
# A row is: time, acceleration, turn rate and field (NaN where absent), and the time as the device wrote it.
_ACC, _GYRO, _MAG, _STAMP = slice(1, 4), slice(4, 7), slice(7, 10), 10
_NO_ROWS: Floats = np.empty((0, 11))


class MotionStream:
    """Puts samples in order, drops repeats and NaN, evens out bursts, and refuses impossible units.

    Times out are strictly increasing and on the device's clock; when that clock is set back they carry on
    from where they were. Nothing comes out until the first two seconds have been judged. After a refusal
    the stream judges afresh, so it recovers as soon as the device is put right.
    """

    def __init__(self) -> None:
        self._held = _NO_ROWS
        self._past = _NO_ROWS
        self._stray = _NO_ROWS
        self._offset_s = 0.0
        self._newest_s = self._released_s = self._sent_s = -np.inf
        self._trusted = False

    def push(self, samples: Samples) -> Samples | None:
        """The samples that are now settled, if any. Bad units raise HomeharkError and are dropped."""
        released = []
        for run in self._on_one_clock(_rows(samples)):
            for start in range(0, len(run), _CHUNK):
                self._hold(run[start : start + _CHUNK])
                released.append(self._release(final=False))
        return _samples(np.concatenate([_NO_ROWS, *released]))

    def flush(self) -> Samples | None:
        """Whatever is still held: for the end of a file, or a device that has gone quiet."""
        if not self._trusted and len(self._held) < 3:
            self._held = _NO_ROWS
        return _samples(self._release(final=True))

    def _on_one_clock(self, rows: Floats) -> list[Floats]:
        """Sorted runs, shifted past each time that the clock was set back."""
        rows, self._stray = np.concatenate([self._stray, rows]), _NO_ROWS
        steps_s = np.diff(rows[:, 0])
        jumps = np.flatnonzero((steps_s < -STEP_BACK_S) | (steps_s > RESET_S)) + 1
        shuffled = np.count_nonzero(steps_s < -STEP_BACK_S) > max(2, len(rows) // 20)
        if shuffled or len(jumps) > max(8, len(rows) // 2):  # Or every step is long: the rate check says so.
            jumps = jumps[:0]
        runs: list[Floats] = []
        for run in np.split(rows, jumps):
            run, self._stray, covered = _sorted(run), _NO_ROWS, False
            if len(run) and run[0, 0] + self._offset_s <= self._newest_s:
                known = np.concatenate([self._past, self._held, *runs[-1:]])
                run = run[~np.isin(_identity(run), _identity(known))]  # A broker may deliver a batch twice.
                covered = len(run) > 0 and _covered(run[:, 0] + self._offset_s, known[:, 0])
            if not len(run):
                continue
            jump_s = run[0, 0] + self._offset_s - self._newest_s
            if abs(jump_s) > RESET_S and len(run) == 1 and (self._trusted or len(jumps)):
                self._stray = run  # One wild stamp is a glitch, unless the next sample agrees with it.
                continue
            if jump_s < (-STEP_BACK_S if covered else -RESET_S):
                self._offset_s += 0.02 - jump_s
            run[:, 0] += self._offset_s
            if runs and run[0, 0] <= self._newest_s:
                run = _sorted(np.concatenate([runs.pop(), run]))
            self._newest_s = max(run[-1, 0], self._newest_s)
            runs.append(run)
        return runs

    def _hold(self, rows: Floats) -> None:
        held = np.concatenate([self._held, rows[rows[:, 0] > self._released_s]])
        if (np.diff(held[:, 0]) <= 0).any():
            held = held[np.sort(np.unique(_identity(held), return_index=True)[1])]
            held = _sorted(held)
        self._held = held

    def _release(self, *, final: bool) -> Floats:
        held = self._held
        if not len(held):
            return held
        span_s = held[-1, 0] - held[0, 0]
        if not (self._trusted or final or len(held) > MAX_HELD) and (span_s < units.JUDGE_S or len(held) < 8):
            return _NO_ROWS
        past = self._past[
            min(
                np.searchsorted(self._past[:, 0], self._released_s - 2 * units.JUDGE_S),
                max(len(self._past) - 64, 0),
            ) :
        ]
        recent = np.concatenate([past, held]) if self._trusted else held
        try:
            self._check(recent)
        except HomeharkError:
            self._held, self._trusted, self._newest_s = _NO_ROWS, False, self._released_s
            raise
        if not self._trusted:  # The last of a refused stretch may lie ahead of the first good sample.
            self._held = held = held[units.usual(held[:, _ACC]).argmax() :]
            self._trusted = True
        count = len(held) if final else self._settled()
        ready, self._held = held[:count].copy(), held[count:]
        if count:
            time_s = _spread(recent[:, 0])[-len(held) :][:count]
            if time_s[0] <= self._sent_s or (np.diff(time_s) <= 0).any():
                ramp_s = _EPSILON_S * np.arange(1, count + 1)
                time_s = np.maximum.accumulate(np.maximum(time_s - ramp_s, self._sent_s)) + ramp_s
            ready[:, 0], self._sent_s = time_s, time_s[-1]
            self._past = np.concatenate([self._past, held[:count]])[-_MEMORY:]
            self._released_s = held[count - 1, 0]
        return ready

    def _check(self, rows: Floats) -> None:
        if len(self._held) > MAX_HELD:
            raise HomeharkError("the time stamps hardly advance: give time in seconds")
        units.check_rate(rows[:, 0])
        units.check_gravity(rows[:, 0], rows[:, _ACC])
        units.check_lapses(rows[:, 0], rows[:, _ACC])
        if len(turning := rows[np.isfinite(rows[:, _GYRO.start])]):
            units.check_gyro(turning[:, _ACC], turning[:, _GYRO])

    def _settled(self) -> int:
        """How many held rows can go: not the newest, none after an open hole, and no weightless tail."""
        time_s = self._held[:, 0]
        steps_s = np.diff(time_s, prepend=self._released_s if len(self._past) else time_s[0])
        holes = np.flatnonzero((steps_s > REORDER_S / 2) & (time_s > time_s[-1] - HOLE_S))
        usual = np.flatnonzero(units.usual(self._held[:, _ACC]))
        count = min(
            np.searchsorted(time_s, time_s[-1] - REORDER_S), *holes[:1], *(usual[-1:] + 1), len(time_s)
        )
        return int(np.searchsorted(time_s, time_s[count])) if len(usual) else 0


def _sorted(rows: Floats) -> Floats:
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _covered(time_s: Floats, known_s: Floats) -> bool:
    """Whether there already are samples all through the first moments of `time_s`."""
    first_s = time_s[time_s <= time_s[0] + REORDER_S]
    among = np.count_nonzero((known_s > first_s[0]) & (known_s < first_s[-1]))
    return bool(among > max(1, len(first_s) / 3))


def _spread(time_s: Floats) -> Floats:
    """Move samples that were stamped on arrival, in bursts, back to about when they were taken."""
    steps_s = np.diff(time_s)
    steps_s = steps_s[steps_s < HOLE_S]
    if not len(steps_s) or np.median(steps_s) >= steps_s.mean() / 2:
        return time_s
    ramp_s = 0.9 * steps_s.mean() * np.arange(len(time_s))
    return np.asarray(np.minimum.accumulate((time_s - ramp_s)[::-1])[::-1] + ramp_s)


def _rows(samples: Samples) -> Floats:
    rows = np.full((len(samples.time_s), 11), np.nan)
    rows[:, 0] = rows[:, _STAMP] = samples.time_s
    for columns, values in ((_ACC, samples.acc), (_GYRO, samples.gyro), (_MAG, samples.mag)):
        if values is not None:
            rows[:, columns] = np.where((np.abs(values) < 1e9).all(axis=1, keepdims=True), values, np.nan)
    return np.asarray(rows[(np.abs(rows[:, 0]) < 1e19) & np.isfinite(rows[:, 1])])


def _identity(rows: Floats) -> Array:
    return np.ascontiguousarray(rows[:, [_STAMP, 1, 2, 3]]).view("V32").ravel()


def _samples(rows: Floats) -> Samples | None:
    if not len(rows):
        return None
    time_s = rows[:, 0].copy()
    return Samples(
        time_s=time_s,
        acc=rows[:, _ACC].astype(np.float32),
        gyro=_filled(time_s, rows[:, _GYRO]),
        mag=_filled(time_s, rows[:, _MAG]),
    )


def _filled(time_s: Floats, values: Floats) -> Floats | None:
    """A hole in the gyroscope must not cost the acceleration beside it."""
    known = np.isfinite(values[:, 0])
    if not known.any():
        return None
    if not known.all():
        values = np.stack([np.interp(time_s, time_s[known], axis[known]) for axis in values.T], axis=1)
    return values.astype(np.float32)
