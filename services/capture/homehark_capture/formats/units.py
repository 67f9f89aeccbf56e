"""Motion's units, as factors to SI."""

import math

import numpy as np

from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError

G = 9.80665
ACCELERATION = {"m/s2": 1.0, "g": G, "mg": G / 1000}
ROTATION = {"rad/s": 1.0, "deg/s": math.pi / 180}
TIME = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}

_STEPS_S = (0.0012, 0.6)
"""The time between samples of any usable sensor. Narrower than 1000 to 1, so at most one unit fits."""
_EPOCH_S = (1e9, 4e9)


def time_unit_of(times: Floats) -> str:
    """Told from the spacing of the stamps, which also suits clocks that count from a device's start."""
    times = np.sort(times)
    span = min(25, len(times) - 1)  # Long enough to see through bursts.
    step = float(np.median(times[span:] - times[:-span])) / span if span > 0 else 0.0
    for unit, seconds in TIME.items():
        if _STEPS_S[0] < step * seconds < _STEPS_S[1]:
            return unit
    for unit, seconds in TIME.items():
        if _EPOCH_S[0] < times[0] * seconds < _EPOCH_S[1]:
            return unit
    if step < _STEPS_S[1]:
        return "s"
    raise HomeharkError(
        f"time stamps {step:.3g} apart could be in s, ms, us or ns; say which with --time-unit or time_unit"
    )
