"""The body frame, and what a wearer last did with their height: all that features remember for long."""

import math

import numpy as np

from homehark_shared.arrays import Array, Floats

MEMORY = (
    "trust",
    "rest_steps",
    "has_rested",
    "earlier_tilt",
    "turned",
    "rose_m",
    "sank_m",
    "last_clear_m",
    "height_m",
    "earlier_height_m",
)

_RESTING_M_S2 = 0.35
_REST_STEPS = 4
_GAIT_STEPS = 6
"""A mattress bounces as regularly as a gait, but not for as long."""
_BRIEF_STEPS = 28
"""A first posture that is held for less than this may be the sensor being put on."""
_SOME_M = 0.07
_CLEAR_M = 0.14
_NEW_POSTURE_RAD = math.radians(30)

_Vector = tuple[float, float, float]


class Bearing:
    """Finds the body's vertical axis without a calibration pose.

    Walking sets it, every time, so a sensor that is put on another way is right again after a few paces.
    Until the first walk it is a guess: the first posture that is held, or any that the wearer rises into.
    Sitting and standing can have the same attitude, so the moves between rests are remembered too.
    """

    def __init__(self) -> None:
        self._up: _Vector | None = None
        self._trust = 0.0
        """0 while `_up` is the first posture, 0.5 once it was risen into, 1 once walked in."""
        self._held_steps = 0
        self._gait_steps = 0
        self._rest_steps = 0
        self._posture: _Vector | None = None
        self._earlier: _Vector | None = None
        self._rose_m = self._sank_m = 0.0
        self._last = (0.0, 0.0)
        self._last_clear_m = 0.0
        self._height_m = self._earlier_height_m = 0.0
        self._counted = False

    def follow(self, gravity: Floats, movement: Floats, rise_m: Floats, gait: Array) -> tuple[Floats, Floats]:
        """The (n, 3) vertical axis and the (n, len(MEMORY)) memory after each of n steps."""
        steps = zip(gravity.tolist(), movement.tolist(), rise_m.tolist(), gait.tolist(), strict=True)
        rows = np.array([self._step(*step) for step in steps])
        return rows[:, :3], rows[:, 3:]

    def _step(self, gravity: _Vector, movement: float, rise_m: float, gait: bool) -> tuple[float, ...]:
        self._gait_steps = self._gait_steps + 1 if gait else 0
        resting = movement < _RESTING_M_S2 and abs(rise_m) < _SOME_M
        self._rest_steps = self._rest_steps + 1 if resting else 0
        if self._gait_steps >= _GAIT_STEPS:
            self._walk(gravity)
        elif self._rest_steps >= _REST_STEPS:
            self._rest(gravity)
        else:
            self._move(gravity, rise_m)
        up = self._up or gravity
        earlier = self._earlier or up
        return (
            *up,
            self._trust,
            min(self._rest_steps / 8, 1),
            self._posture is not None,
            _angle(earlier, up),
            _angle(earlier, gravity),
            *self._last,
            self._last_clear_m,
            self._height_m,
            self._earlier_height_m,
        )

    def _walk(self, gravity: _Vector) -> None:
        known = self._up if self._up and self._trust == 1 else gravity
        x, y, z = (0.85 * old + 0.15 * new for old, new in zip(known, gravity, strict=True))
        size = math.hypot(x, y, z)
        self._up = self._posture = self._earlier = (x / size, y / size, z / size)
        self._trust, self._counted, self._last = 1.0, False, (0.0, 0.0)
        self._rose_m = self._sank_m = self._last_clear_m = self._height_m = self._earlier_height_m = 0.0

    def _move(self, gravity: _Vector, rise_m: float) -> None:
        if self._posture is None:
            return
        self._rose_m, self._sank_m = max(self._rose_m, rise_m), min(self._sank_m, rise_m)
        largest_m = max(self._rose_m, self._sank_m, key=abs)
        if not self._counted and (
            abs(largest_m) > _SOME_M or _angle(self._posture, gravity) > _NEW_POSTURE_RAD
        ):
            self._counted, self._earlier, self._earlier_height_m = True, self._posture, self._height_m
        if self._counted:
            self._last = (self._rose_m, self._sank_m)
            self._height_m = min(0.0, max(-0.4, self._earlier_height_m + largest_m))
        if abs(rise_m) > max(_CLEAR_M, 0.75 * abs(largest_m)):
            self._last_clear_m = rise_m

    def _rest(self, gravity: _Vector) -> None:
        if self._up is None:
            self._up = gravity
        elif self._counted and self._trust < 1:
            if self._rose_m > max(_CLEAR_M, -self._sank_m):
                self._up, self._trust = gravity, 0.5
            elif self._trust == 0 and self._held_steps < _BRIEF_STEPS and self._sank_m > -_CLEAR_M:
                self._up, self._held_steps = gravity, 0
        self._held_steps += 1
        self._posture, self._counted = gravity, False
        self._rose_m = self._sank_m = 0.0


def _angle(a: _Vector, b: _Vector) -> float:
    return 2 * math.asin(min(math.dist(a, b) / 2, 1))
