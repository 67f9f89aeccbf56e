"""One sensor's orientation: an error-state extended Kalman filter, corrected once a block.

The gyroscope carries the orientation through a block. Three things then correct it:

- Nobody keeps accelerating, so the horizontal velocity that the accelerometer implies stays small. Unlike
  "the accelerometer points up", this is still true of a swinging limb.
- A sensor at rest reads its gyroscope's bias.
- A magnetic field of the usual strength and dip points north.
"""

import numpy as np

from homehark_features.actions import rotations
from homehark_features.actions.align import ACC, GYRO, MAG, RATE_HZ
from homehark_shared.arrays import Floats

GRAVITY = 9.81

# Standard deviations, in radians, metres and seconds.
FIRST_TILT = 0.1
FIRST_BIAS = 0.01
GYRO_NOISE = 0.001
GYRO_SCALE = 0.004
"""The share of a turn that the gyroscope gets wrong."""
BIAS_WALK = 5e-5
SPEED = 0.02
SPEED_PER_JOLT = 0.1
"""A limb that accelerates harder also moves faster."""
NORTH = 0.1

LOST = np.cos(np.radians(45))
"""Gravity this far from vertical means a turn that the gyroscope missed, too large to correct."""
REST_TURN = 0.03
REST_JOLT = 0.2
MAX_BIAS = 0.09
FIELD_TOLERANCE = 0.1
"""A field that differs from the usual one by more than this share is bent by iron or a magnet."""
FIELD_FOLLOWS = 0.02
"""How fast the usual field follows the present one, per block, since every room has its own."""

_ANGLE, _BIAS, _VELOCITY = slice(0, 3), slice(3, 6), slice(6, 8)
_TILT_TO_ACC = np.array([[0.0, GRAVITY, 0.0], [-GRAVITY, 0.0, 0.0]])
_EYE = np.eye(8)

Measurement = tuple[Floats, Floats, float]
"""What was seen, how it depends on the errors at the block's start, and its standard deviation."""


class OrientationFilter:
    def __init__(self) -> None:
        self.has_north = False
        """Whether the magnetometer is holding the heading, which otherwise drifts."""
        self.was_lost = False
        """Whether the latest block started afresh, with a new heading."""
        self._bias = np.zeros(3)
        self._covariance = _EYE * FIRST_BIAS**2

    def start(self, first: Floats) -> None:
        """Call before pushing the first block, and the first after a silence. The bias is remembered."""
        turned = rotations.chain(rotations.from_vector((first[:, GYRO] - self._bias) / RATE_HZ))
        up = _mean_turned(turned, first[:, ACC]) + 1e-9
        field = _mean_turned(turned, first[:, MAG])
        ahead = field if np.cross(up, field).any() else np.eye(3)[np.abs(up).argmin()]
        self._attitude = rotations.frame(up, ahead).T
        self._gyro = 2 * self._bias - first[0, GYRO]  # So that there is no turn up to the first sample.
        self._velocity = np.zeros(2)
        self._usual_field = np.abs(self._attitude @ field)[[0, 2]]
        of_bias = self._covariance[_BIAS, _BIAS]
        self._covariance = np.diag(np.repeat([FIRST_TILT, 0.0, 1.0], [3, 3, 2]) ** 2)
        self._covariance[_BIAS, _BIAS] = of_bias

    def push(self, block: Floats) -> Floats:
        """(n, 9) to (n, 3, 3): from the sensor's axes to the world's, where z is up and x magnetic north."""
        gyro = block[:, GYRO]
        seconds = len(block) / RATE_HZ
        attitudes, acc = self._carry(block)
        felt = acc.mean(axis=0)
        self.was_lost = bool(felt[2] < LOST * np.linalg.norm(felt))
        if self.was_lost:
            self.start(block)
            attitudes, acc = self._carry(block)
        velocity = self._velocity + acc[:, :2].cumsum(axis=0) / RATE_HZ
        jolt = float(np.sqrt(acc.var(axis=0).sum()))

        # How the error in angle and in velocity at each sample depends on the errors at the start.
        growth = np.tile(_EYE, (len(block), 1, 1))
        growth[:, _ANGLE, _BIAS] = attitudes.cumsum(axis=0) / -RATE_HZ
        growth[:, _VELOCITY] += _TILT_TO_ACC @ growth[:, _ANGLE].cumsum(axis=0) / RATE_HZ
        mean_growth = growth.mean(axis=0)

        measurements = [(-velocity.mean(axis=0), mean_growth[_VELOCITY], SPEED + SPEED_PER_JOLT * jolt)]
        measurements += self._rest(gyro, jolt)
        measurements += self._north(_mean_turned(attitudes, block[:, MAG]), mean_growth)
        errors = growth @ self._update(measurements)

        attitudes = rotations.from_vector(errors[:, _ANGLE]) @ attitudes
        self._attitude, self._gyro = attitudes[-1], gyro[-1]
        self._bias = np.clip(self._bias + errors[-1, _BIAS], -MAX_BIAS, MAX_BIAS)
        self._velocity = velocity[-1] + errors[-1, _VELOCITY]
        wander = GYRO_NOISE**2 + GYRO_SCALE**2 * (gyro * gyro).sum() / len(gyro)
        noise = np.repeat([wander, BIAS_WALK**2, SPEED**2], [3, 3, 2]) * seconds
        self._covariance = growth[-1] @ self._covariance @ growth[-1].T + np.diag(noise)
        return attitudes

    def _carry(self, block: Floats) -> tuple[Floats, Floats]:
        """Attitudes by the gyroscope alone, and the acceleration in the world's axes."""
        gyro = block[:, GYRO]
        turns = ((gyro + np.vstack([self._gyro, gyro[:-1]])) / 2 - self._bias) / RATE_HZ
        attitudes = self._attitude @ rotations.chain(rotations.from_vector(turns))
        return attitudes, np.einsum("nij,nj->ni", attitudes, block[:, ACC])

    def _rest(self, gyro: Floats, jolt: float) -> list[Measurement]:
        mean, sway = gyro.mean(axis=0), float(np.sqrt(gyro.var(axis=0).sum()))
        if jolt > REST_JOLT or sway > REST_TURN or np.abs(mean).max() > MAX_BIAS:
            return []
        return [(mean - self._bias, _EYE[_BIAS], 1e-4 + sway / 4)]

    def _north(self, field: Floats, mean_growth: Floats) -> list[Measurement]:
        present = np.array([np.hypot(field[0], field[1]), abs(field[2])])
        change = present - self._usual_field
        self.has_north = bool(np.hypot(*change) < FIELD_TOLERANCE * np.hypot(*self._usual_field))
        self._usual_field = self._usual_field + FIELD_FOLLOWS * change
        if not self.has_north:
            return []
        return [(-np.arctan2(field[1:2], field[:1]), mean_growth[2:3], NORTH)]

    def _update(self, measurements: list[Measurement]) -> Floats:
        seen = np.concatenate([values for values, _, _ in measurements])
        model = np.concatenate([rows for _, rows, _ in measurements])
        noise = np.diag([spread**2 for values, _, spread in measurements for _ in values])
        shared = model @ self._covariance
        gain = np.linalg.solve(shared @ model.T + noise, shared).T
        covariance = self._covariance - gain @ shared
        self._covariance = (covariance + covariance.T) / 2
        return np.asarray(gain @ seen)


def _mean_turned(attitudes: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("nij,nj->i", attitudes, vectors) / len(vectors))
