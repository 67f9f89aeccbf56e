"""Staged recordings made more like life, and like other people's devices."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from homehark_features.activity.attitude import GRAVITY_M_S2, RATE_HZ, angle, length, unit
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.activity import ACTIVITIES
from homehark_shared.messages.motion import Samples
from homehark_training.motion.takes import UNKNOWN, Take

Rng = np.random.Generator
TWO_G = 2 * GRAVITY_M_S2


def cut(take: Take, start: int, stop: int) -> Take:
    rows = slice(max(start, 0), stop)
    return replace(
        take, acc=take.acc[rows], gyro=take.gyro[rows], labels=take.labels[rows], peak=take.peak - rows.start
    )


def joined(first: Take, second: Take) -> Take:
    labels = np.concatenate([first.labels, second.labels])
    labels[max(len(first.acc) - 25, 0) : len(first.acc) + 25] = UNKNOWN
    acc, gyro = np.concatenate([first.acc, second.acc]), np.concatenate([first.gyro, second.gyro])
    return replace(second, acc=acc, gyro=gyro, labels=labels, peak=second.peak + len(first.acc))


def backwards(take: Take) -> Take:
    """Sitting down played backwards is getting up, and a set's fixed order of activities is another order."""
    up, down = ACTIVITIES.index("getting_up"), ACTIVITIES.index("getting_down")
    labels = np.select([take.labels == up, take.labels == down], [down, up], take.labels)
    return replace(take, acc=take.acc[::-1], gyro=-take.gyro[::-1], labels=labels[::-1])


def weakened(acc: Floats, share: float, smooth_s: float) -> Floats:
    """With only `share` of the acceleration that is not gravity, taken as what outlasts `smooth_s`."""
    gravity = gaussian_filter1d(acc, smooth_s * RATE_HZ, axis=0, mode="nearest")
    return np.asarray(gravity + share * (acc - gravity))


def softened(take: Take, rng: Rng) -> Take:
    share = rng.uniform(0.4, 0.9)
    if rng.random() < 0.7:
        return replace(take, acc=weakened(take.acc, share, rng.uniform(0.12, 0.6)))
    norm = GRAVITY_M_S2 + share * (length(take.acc) - GRAVITY_M_S2)
    return replace(take, acc=unit(take.acc) * norm[:, None], gyro=take.gyro * rng.uniform(share, 1))


def turned(take: Take, rotvec: Floats) -> Take:
    """With the sensor turned further by (n, 3) rotation vectors that change slowly."""
    rotation = Rotation.from_rotvec(rotvec)
    gyro = rotation.apply(np.array(take.gyro, float)) - np.gradient(rotvec, axis=0) * RATE_HZ
    return replace(take, acc=rotation.apply(np.array(take.acc, float)), gyro=gyro)


def restless(take: Take, rng: Rng) -> Take:
    """Actors lie still afterwards; people roll, push and struggle."""
    count = len(take.acc)
    onset = _ramp(count, take.peak + rng.integers(10, 50), 25)
    if rng.random() < 0.4:  # And they stagger first.
        onset = onset + rng.uniform(0.3, 1) * (1 - _ramp(count, take.peak - 40, 25))
    take = turned(take, onset * _wander(count, rng.uniform(0.3, 0.8), rng) * rng.uniform(0.03, 0.22))
    return replace(
        take, acc=take.acc + onset * _wander(count, rng.uniform(0.02, 0.1), rng) * rng.uniform(0.1, 1)
    )


def half_fallen(take: Take, rng: Rng) -> Take:
    """A fall that ends propped up, or from which the wearer is soon rising."""
    before = unit(take.acc[max(take.peak - 130, 0) : max(take.peak - 60, 10)].mean(axis=0))
    after = unit(take.acc[min(take.peak + 50, len(take.acc) - 10) : take.peak + 150].mean(axis=0))
    tipped = float(angle(before, after))
    if rng.random() < 0.5:
        undo = max(tipped - rng.uniform(0.7, 1.25), 0) * _ramp(len(take.acc), take.peak - 35, 50)
    else:
        undo = (
            tipped
            * rng.uniform(0.4, 0.9)
            * _ramp(len(take.acc), take.peak + rng.integers(25, 80), rng.integers(50, 110))
        )
    return turned(take, undo * unit(np.cross(after, before)))


def let_go(carried: Take, rng: Rng) -> Take:
    """A device that is dropped, tossed on a sofa or laid down: unlike a body, it stops dead."""
    rest, count = GRAVITY_M_S2 * unit(rng.normal(size=3)), len(carried.acc)
    if rng.random() < 0.6:  # In the hand first.
        rotvec = _ramp(count, count - rng.integers(40, 130), rng.integers(30, 70)) * rng.normal(size=3)
        carried = turned(carried, rotvec + _wander(count, 0.2, rng) * rng.uniform(0, 0.1))
        carried = replace(carried, acc=carried.acc + _wander(count, 0.08, rng) * rng.uniform(0, 1.2))
    parts = []
    if rng.random() < 0.65:
        flight, knock, spin = rng.uniform(0.22, 0.6), rng.uniform(25, 120), rng.uniform(0, 8)
        for _ in range(rng.integers(1, 4)):
            size = max(round(flight * RATE_HZ), 1)
            air = np.hstack([rng.normal(0, 0.015 * spin**2 + 0.05, 3), rng.normal(0, spin, 3)])
            hit = np.hstack([knock * unit(rest + rng.normal(0, 6, 3)), rng.normal(0, spin + 0.1, 3)])
            parts += [np.tile(air, (size, 1)), np.tile(hit, (int(rng.integers(1, 5)), 1))]
            flight, knock = flight * rng.uniform(0.15, 0.45), GRAVITY_M_S2 + knock * rng.uniform(0.1, 0.5)
    else:
        rest = GRAVITY_M_S2 * unit(carried.acc[-5:].mean(axis=0) + rng.normal(0, 1, 3))
        parts.append(
            np.tile(np.hstack([rest * rng.uniform(1.3, 3), np.zeros(3)]), (int(rng.integers(1, 4)), 1))
        )
    peak = sum(map(len, parts[:1]))
    ticks = np.arange(4 * RATE_HZ)[:, None]
    ringing = (
        np.exp(-ticks / rng.uniform(0.5, 5)) * np.sin(ticks * rng.uniform(0.6, 2.5)) * rng.normal(0, 2, 6)
    )
    values = np.concatenate([*parts, np.hstack([rest, np.zeros(3)]) + ringing * rng.integers(2)])
    values += rng.normal(size=values.shape) * rng.uniform(0.003, 0.05) * [1, 1, 1, 0.2, 0.2, 0.2]
    labels = np.full(len(values), UNKNOWN, np.int8)
    return joined(
        carried, replace(carried, acc=values[:, :3], gyro=values[:, 3:], labels=labels, peak=peak, fall=False)
    )


def shaken(take: Take, rng: Rng) -> Take:
    """A device that is shaken or rattled for a moment."""
    count, start = len(take.acc), int(rng.integers(RATE_HZ, 2 * RATE_HZ))
    burst = _ramp(count, start, 8) - _ramp(count, start + rng.integers(30, 90), 8)
    phase = np.arange(count)[:, None] * 2 * np.pi * rng.uniform(4, 11) / RATE_HZ + rng.normal(0, 0.5, 3)
    take = turned(take, _ramp(count, start, 50) * rng.normal(0, 0.4, 3))
    acc = take.acc + burst * np.sin(phase) * rng.normal(0, 16, 3)
    return replace(take, acc=acc, gyro=take.gyro + burst * np.cos(phase) * rng.normal(0, 5, 3))


def through_device(take: Take, rng: Rng, *, pace: float) -> Samples:
    """As another sensor would record it, with everything taking `pace` times as long."""
    values = np.hstack([take.acc, take.gyro / pace])
    time_s = np.arange(len(values)) * pace / RATE_HZ
    if rng.random() < 0.5:
        rate_hz = rng.choice([12, 16, 20, 25, 25, 33])
        if rng.random() < 0.5:
            values = uniform_filter1d(values, round(RATE_HZ / rate_hz), axis=0)
        at_s = np.arange(0, time_s[-1], 1 / rate_hz)
        time_s, values = at_s, np.column_stack([np.interp(at_s, time_s, column) for column in values.T])
    rotation = Rotation.from_rotvec(rng.normal(0, 3 if rng.random() < 0.4 else 0.1, 3)).as_matrix()
    if rng.random() < 0.5:
        rotation = rotation[[1, 0, 2]] * [[1], [-1], [1]] if take.placement != "wrist" else rotation
    noise = rng.normal(size=(len(values), 6)) * rng.exponential(0.02)
    acc = values[:, :3] @ rotation.T * rng.normal(1, 0.015, 3) + rng.normal(0, 0.1, 3) + noise[:, :3]
    gyro = values[:, 3:] @ rotation.T + rng.normal(0, 0.01, 3) + noise[:, 3:] / 3
    if rng.random() < 0.5:
        acc = np.clip(acc, -TWO_G, TWO_G)
    return Samples(time_s=time_s, acc=acc, gyro=gyro if rng.random() < 0.65 else None)


def _ramp(count: int, start: int | np.integer, width: int | np.integer) -> Array:
    share = np.clip((np.arange(count) - start) / width, 0, 1)
    return np.asarray(share * share * (3 - 2 * share))[:, None]


def _wander(count: int, smooth_s: float, rng: Rng) -> Floats:
    """(count, 3) smooth noise with a standard deviation of about 1."""
    sigma = smooth_s * RATE_HZ
    return np.asarray(gaussian_filter1d(rng.normal(size=(count, 3)), sigma, axis=0) * np.sqrt(3.5 * sigma))
