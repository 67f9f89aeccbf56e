"""Every jolt that could be the end of a fall, described by the seconds around it.

Nothing here depends on how the sensor is turned or on the body frame, so a fall in a stream's first second,
or with a sensor that has just been put on, counts like any other.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from homehark_features.activity.attitude import GRAVITY_M_S2, RATE_HZ, angle, dot, length, unit
from homehark_shared.arrays import Array, Floats

REACH = 3 * RATE_HZ
"""Samples on either side of an impact; also how long a fall takes to decide."""

_JOLT_M_S2 = 11.8
"""Soft falls peak at 1.3 g. Brisk paces pass this too, and are the model's to reject."""
_ALONE = 35
_EDGES = REACH + np.array([-150, -110, -80, -60, -45, -33, -23, -14, -6, 0, 6, 14, 25, 40, 60, 85, 115, 150])
_WIDTHS = np.diff(_EDGES)


def find(signal: Floats, start: int, stop: int) -> Array:
    """The rows from `start` to `stop` where acceleration is high, and the highest for 0.7 s either way."""
    norm = length(signal[start - _ALONE - 1 : stop + _ALONE + 1, :3])
    # Rounded, so that a clipped plateau has the same first peak however the stream was cut.
    norm = np.round((norm[:-2] + norm[1:-1] + norm[2:]) / 3, 4)
    inner = norm[_ALONE:-_ALONE]
    high = np.flatnonzero((inner > _JOLT_M_S2) & (inner > norm[_ALONE - 1 : -_ALONE - 1]))
    if not len(high):
        return high
    return np.asarray(high[sliding_window_view(norm, 2 * _ALONE + 1)[high].argmax(axis=1) == _ALONE] + start)


def describe(signal: Floats, steady: Floats, peaks: Array, seen: Floats) -> Floats:
    """(m, features) for the `peaks` of a signal; `seen` is (m, 2): the real samples on each side."""
    rows = peaks[:, None] + np.arange(-REACH, REACH)
    acc, world = signal[:, :3][rows], steady[rows]
    norm, turn = length(acc), length(signal[:, 3:6])[rows]
    means = _binned(acc)
    directions = unit(means)
    before, after = unit(acc[:, 20:90].mean(axis=1)), unit(acc[:, -75:].mean(axis=1))
    spread = np.sqrt(np.maximum(_binned(norm**2) - dot(means, means), 1e-6))
    lift = dot(world, unit(world[:, 50:250].mean(axis=1))[:, None])
    lift -= lift[:, 50:250].mean(axis=1, keepdims=True)
    near = slice(REACH - 50, REACH + 50)
    weight = np.clip(norm[:, : REACH + 1] - GRAVITY_M_S2, -10, 10)
    jerk = length(np.diff(acc[:, near], axis=1))
    features = [
        np.log(_binned(norm) + 2),
        np.log(spread + 0.05),
        angle(directions, before[:, None]),
        np.sqrt(angle(directions, after[:, None]) + 0.01),
        np.log(_binned(turn) + 0.1),
        np.arcsinh(_binned(lift) / 2),
        angle(before, after),
        angle(unit(acc[:, 75:115].mean(axis=1)), unit(acc[:, 175:215].mean(axis=1))),
        np.log(norm[:, near].max(axis=1) + 1),
        np.log(norm[:, near].min(axis=1) + 0.5),
        np.log(norm[:, : near.start].max(axis=1) + 1),
        np.log(norm[:, near.stop :].max(axis=1) + 1),
        np.log(jerk.max(axis=1) + 0.5),
        np.log(jerk.mean(axis=1) + 0.1),
        np.log(turn[:, near].max(axis=1) + 0.1),
        # Speed gained on the way down, and time in true free fall, which a body never has and a phone does.
        np.cumsum(weight[:, :-76:-1], axis=1).min(axis=1) / RATE_HZ,
        np.cumsum(lift[:, REACH : REACH - 75 : -1], axis=1).min(axis=1) / RATE_HZ,
        *(np.sqrt(np.clip(1 - norm[:, near] / limit, 0, 1).sum(axis=1) + 0.1) for limit in (2.5, 5, 8)),
        np.sqrt(np.clip(norm[:, near] - 12, 0, 8).sum(axis=1) + 1),
        signal[peaks, 6],
        np.minimum(seen / REACH, 1),
    ]
    return np.column_stack(features).astype(np.float32)


def _binned(windows: Floats) -> Floats:
    """Means over bins that are narrow at the impact and widen away from it."""
    sums = np.add.reduceat(windows, _EDGES[:-1], axis=1)
    return np.asarray(sums / _WIDTHS.reshape(-1, *[1] * (windows.ndim - 2)))
