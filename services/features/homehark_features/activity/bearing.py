"""The body frame, and what a wearer last did with their height: all that features remember for long."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.activity import STEP_S

_RESTING_M_S2 = 0.35
_REST_STEPS = 2
_GAIT_STEPS = 5
_NEW_GAIT_STEPS = 13
"""In a new attitude. A mattress or a fumbling hand can be as regular as a gait, but not for as long."""
_SETTLED_STEPS = 20
"""A first posture that is held for less than this may be the sensor being put on."""
_LONGEST_MOVE_STEPS = 32
_JOLT_M_S2 = 5.0
_CLIMB_M = 0.12
_SEAT_M = 0.35
_NEW_POSTURE_RAD = math.radians(30)
_LYING_RAD = math.radians(55)

_Vector = tuple[float, float, float]


class _Move(NamedTuple):
    """What happened between two rests, or between a walk and a rest."""

    climb_m: float = 0.0
    turn_rad: float = 0.0
    length: float = 0.0
    """As a share of the longest move."""
    vigour: float = 0.0
    from_gait: bool = False

    @property
    def brisk(self) -> bool:
        return self.length < 0.65

    @property
    def went_down(self) -> bool:
        """Into a chair or onto the floor, as opposed to the sensor being turned by hand."""
        return self.brisk and (self.vigour >= 1 or (self.climb_m < -_CLIMB_M and self.turn_rad < _LYING_RAD))


_PUT_ON = _Move(length=1.0)
"""A first posture that follows handling is likelier to be standing than one that was there from the start."""


class Bearing:
    """Finds the body's vertical axis without a calibration pose.

    Walking sets it, every time, so a sensor that is put on another way is right again after a few paces.
    Until the first walk it is a guess: the first posture that is held, or one that the wearer rises into.
    Sitting and standing can have the same attitude, so the height gained between rests is remembered too.
    """

    def __init__(self) -> None:
        self._up: _Vector | None = None
        self._trust = 0.0
        """0 while `_up` is the first posture, 0.5 once it was risen into, 1 once walked in."""
        self._held_steps = self._rival_steps = self._gait_steps = self._rest_steps = self._move_steps = 0
        self._posture: _Vector | None = None
        self._earlier: _Vector | None = None
        self._recent: deque[tuple[float, ...]] = deque(maxlen=_LONGEST_MOVE_STEPS + 4)
        self._from_gait = False
        self._last = _Move()
        self._height_m = 0.0

    def follow(self, gravity: Floats, weight: Floats, movement: Floats, gait: Array) -> tuple[Floats, Floats]:
        """The (n, 3) vertical axis and the (n, features) memory after each of n steps.

        `gravity` is a direction and `weight` the size of the acceleration, both smoothed over about a second.
        """
        steps = zip(gravity.tolist(), weight.tolist(), movement.tolist(), gait.tolist(), strict=True)
        rows = np.array([self._step(*step) for step in steps])
        return rows[:, :3], rows[:, 3:]

    def _step(self, gravity: _Vector, weight: float, movement: float, gait: bool) -> tuple[float, ...]:
        self._recent.append((*gravity, weight, movement))
        self._gait_steps = self._gait_steps + 1 if gait else 0
        self._rest_steps = self._rest_steps + 1 if movement < _RESTING_M_S2 else 0
        if self._gait_steps >= _GAIT_STEPS and (
            self._gait_steps >= _NEW_GAIT_STEPS
            or (self._up and _angle(self._up, gravity) < _NEW_POSTURE_RAD / 2)
        ):
            self._walk(gravity)
        elif self._rest_steps >= _REST_STEPS:
            self._rest(gravity)
        else:
            self._move_steps += 1
        up = self._up or gravity
        earlier, posture = self._earlier or up, self._posture or up
        return (
            *up,
            self._trust,
            self._trust == 0 and self._held_steps < _SETTLED_STEPS,
            self._posture is None,
            min(self._rest_steps / 8, 1),
            min(self._move_steps / 16, 1),
            self._from_gait,
            _angle(earlier, up),
            _angle(posture, up),
            _angle(posture, gravity),
            *self._last,
            self._height_m,
        )

    def _walk(self, gravity: _Vector) -> None:
        known = self._up if self._up and self._trust == 1 else gravity
        x, y, z = (0.85 * old + 0.15 * new for old, new in zip(known, gravity, strict=True))
        size = math.hypot(x, y, z) or 1.0
        self._up = self._posture = self._earlier = (x / size, y / size, z / size)
        self._trust, self._from_gait, self._move_steps, self._last, self._height_m = 1, True, 0, _Move(), 0.0

    def _rest(self, gravity: _Vector) -> None:
        if self._up is None or self._posture is None:
            self._up, self._last = gravity, _PUT_ON if self._move_steps > 2 * _REST_STEPS else _Move()
        elif self._move_steps > 2 * _REST_STEPS:
            self._arrive(gravity, self._posture, self._up)
        if self._trust == 0 and self._held_steps < _SETTLED_STEPS:
            self._settle(gravity, self._up)
        self._posture, self._move_steps, self._from_gait = gravity, 0, False

    def _arrive(self, gravity: _Vector, posture: _Vector, up: _Vector) -> None:
        steps = np.array(self._recent)[-self._move_steps - 4 :]
        move = _Move(
            climb_m=_climb(steps[:, :3], steps[:, 3], from_gait=self._from_gait),
            turn_rad=_angle(posture, gravity),
            length=min(self._move_steps / _LONGEST_MOVE_STEPS, 1),
            vigour=min(steps[:, 4].max() / _JOLT_M_S2, 1),
            from_gait=self._from_gait,
        )
        if abs(move.climb_m) < _CLIMB_M and move.turn_rad < _NEW_POSTURE_RAD:
            return
        self._last, self._earlier = move, posture
        # Lying down and sitting up hardly move the waist, and so long a turn blurs the sum.
        rose = move.climb_m > 2 * _CLIMB_M and move.brisk and _angle(up, gravity) < _NEW_POSTURE_RAD
        if move.turn_rad > _LYING_RAD and not rose:
            self._height_m = -_SEAT_M
            return
        self._height_m = min(0.0, max(-_SEAT_M, self._height_m + move.climb_m))
        if (
            self._trust < 1
            and move.climb_m > _CLIMB_M
            and (self._trust == 0 or _angle(up, gravity) < _LYING_RAD)
        ):
            self._up, self._trust = gravity, 0.5

    def _settle(self, gravity: _Vector, up: _Vector) -> None:
        """Choose between the first posture and a later one: whichever is first held for long enough."""
        if _angle(up, gravity) < _NEW_POSTURE_RAD:
            self._held_steps += 1
        elif self._last.went_down and self._held_steps >= 4:
            self._held_steps = _SETTLED_STEPS
        elif (rival_steps := self._rival_steps + 1) < _SETTLED_STEPS:
            self._rival_steps = rival_steps
        else:
            self._up = self._earlier = gravity
            self._held_steps, self._last, self._height_m = _SETTLED_STEPS, _PUT_ON, 0.0


def _climb(gravity: Floats, weight: Floats, *, from_gait: bool) -> float:
    """Metres gained, by integrating twice between two moments at which the vertical speed is zero.

    A cheap sensor's idea of 1 g depends on its attitude, so the level at rest is moved along with that.
    """
    first, last = weight[-1] if from_gait else weight[0], weight[-1]
    chord, ticks = gravity[-1] - gravity[0], np.linspace(0, 1, len(weight))
    progress = ((gravity - gravity[0]) @ chord + 0.02 * ticks) / (chord @ chord + 0.02)
    lift = weight - first - (last - first) * np.clip(progress, -0.3, 1.3)
    return float(np.clip(lift @ (0.5 - ticks) * (len(weight) - 1) * STEP_S**2, -0.7, 0.7))


def _angle(a: _Vector, b: _Vector) -> float:
    return 2 * math.asin(min(math.dist(a, b) / 2, 1))
