"""Motion that no body could have made, and the setting that must be wrong."""

import numpy as np

from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError

JUDGE_S = 2.0
"""Nobody is weightless, or three times their weight, for this long."""
MIN_RATE_HZ = 9.5
"""12 Hz is supported; a device set to 10 Hz still gets through."""
_USUAL_M_S2 = (4.0, 28.0)
_MAX_RAD_S = 40.0
"""Body-worn gyroscopes stop at 2000 deg/s, which is 35 rad/s."""


class LapseError(HomeharkError):
    """Gravity is missing or the wrong size. Unlike a wrong rate or gyroscope unit, this can be a glitch."""


def usual(acc: Floats) -> Array:
    """Which of (n, 3) samples are about as strong as gravity."""
    size = np.linalg.norm(acc, axis=1)
    return np.asarray((size > _USUAL_M_S2[0]) & (size < _USUAL_M_S2[1]))


def check_rate(time_s: Floats) -> None:
    """Refuse a sensor that is slow throughout; a few gaps do not count."""
    steps_s = np.sort(np.diff(time_s))
    if len(steps_s) and (period_s := steps_s[: max(1, len(steps_s) * 3 // 4)].mean()) > 1 / MIN_RATE_HZ:
        problem = f"the sample rate is {1 / period_s:.2g} Hz, and motion needs 12 Hz or more"
        if period_s >= 2:
            problem += "; if time is in milliseconds, set --time-unit, or time_unit in the config"
        raise HomeharkError(problem)


def check_gravity(time_s: Floats, acc: Floats) -> None:
    """Refuse a stretch unless gravity shows in the mean of at least one of its seconds."""
    starts = np.flatnonzero(np.diff((time_s - time_s[0]) // 1, prepend=-1))
    starts = starts[: max(len(starts) - 1, 1)]  # The last second is seldom whole.
    pulls = np.linalg.norm(np.add.reduceat(acc, starts), axis=1) / np.diff(starts, append=len(acc))
    if pulls.max() < 4.5 or pulls.min() > _USUAL_M_S2[1]:
        raise _misread(float(np.median(pulls)), acc)


def check_lapses(time_s: Floats, acc: Floats) -> None:
    """Refuse a stretch in which gravity goes missing for longer than any fall lasts."""
    bounds = np.concatenate([[-1], np.flatnonzero(usual(acc)), [len(acc)]])
    for i in np.flatnonzero(np.diff(bounds) > JUDGE_S * MIN_RATE_HZ):
        start, stop = bounds[i] + 1, bounds[i + 1]
        if time_s[stop - 1] - time_s[start] >= JUDGE_S:
            raise _misread(float(np.linalg.norm(acc[start:stop].mean(axis=0))), acc[start:stop])


def check_gyro(acc: Floats, gyro: Floats) -> None:
    """Refuse turns that are too fast for a body, or that the accelerometer should have felt far more."""
    too_fast = np.count_nonzero(np.abs(gyro).max(axis=1) > _MAX_RAD_S) > max(3, len(gyro) // 50)
    tipping = np.median(np.linalg.norm(gyro @ np.cross(np.eye(3), acc.mean(axis=0) / 9.81), axis=1))
    unfelt = len(acc) > JUDGE_S * MIN_RATE_HZ and tipping > 1.5 + 2 * np.sqrt(acc.var(axis=0).sum())
    if too_fast or unfelt:
        raise HomeharkError(
            "the gyroscope seems to be in deg/s, not rad/s: set --gyro-unit, or gyro_unit in the config"
        )


def _misread(pull: float, acc: Floats) -> LapseError:
    size = np.linalg.norm(acc, axis=1).mean()
    if size < 2.2 * pull and 0.6 < pull < 1.8 and size < 2.2:
        return LapseError(
            "acceleration seems to be in g, not m/s²: set --acc-unit, or acc_unit in the config"
        )
    if size > 2 * _USUAL_M_S2[1] or (size < 1.3 * pull and pull >= 1.8):
        return LapseError(
            f"gravity reads {pull:.1f}, not 9.8 m/s²: the acceleration is in another unit "
            "(milli-g, ft/s², raw counts) or range; see --acc-unit, or acc_unit in the config"
        )
    return LapseError("there is no gravity in the acceleration: send the total, not linear acceleration")
