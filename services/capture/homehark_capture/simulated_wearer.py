"""A scripted person with a sensor at the waist, for the demo and for tests. No model is trained on this."""

from collections.abc import Sequence

import numpy as np

from homehark_shared.arrays import Floats
from homehark_shared.messages.motion import Samples

FALL_IMPACT_S = 0.75
"""How long after a scripted fall begins the body lands."""

_GRAVITY_M_S2 = 9.81
_FINE_HZ = 200
_POSES = {"sitting": (0.55, 0.3), "lying": (0.5, 1.5), "falling": (0.15, -1.5)}
"""The waist's height in m and its tilt backwards in rad; anything else is upright."""
_UPRIGHT = (1.0, 0.0)
_GAITS = {"walking": (1.8, 2.2), "running": (2.8, 9.0)}
"""Paces a second, and the bounce in m/s²."""


def simulate(script: Sequence[tuple[str, float]], *, rate_hz: float = 50, seed: int = 0) -> Samples:
    """Act out (activity, seconds) pairs: standing, sitting, lying, walking, running or falling.

    A change of posture takes the first 2.5 s of its turn. A fall ends on the floor, where the wearer stays
    for the rest of the turn. The sensor's y axis points up the spine, z forwards and x to the left.
    """
    rng = np.random.default_rng(seed)
    time_s = np.arange(round(sum(seconds for _, seconds in script) * _FINE_HZ)) / _FINE_HZ
    pose = np.array(_POSES.get(script[0][0], _UPRIGHT) if script[0][0] != "falling" else _UPRIGHT)
    poses, shake = np.tile(pose, (len(time_s), 1)), np.zeros((len(time_s), 6))
    start_s = 0.0
    for activity, seconds in script:
        since_s = time_s - start_s
        change = np.array(_POSES.get(activity, _UPRIGHT)) - pose
        if activity == "falling":
            poses += np.outer(_ease(since_s / (1.3 * FALL_IMPACT_S)) ** 1.6, change)
            shake += _landing(since_s - FALL_IMPACT_S, rng)
        elif change.any():
            poses += np.outer(_ease((since_s - 0.5) / 1.5), change)
            poses[:, 1] -= 0.5 * np.sin(np.pi * _ease(since_s / 2.5)) ** 2  # Leaning forwards on the way.
        if activity in _GAITS:
            begin_s = 2.0 * change.any()
            going = _ease((since_s - begin_s) / 0.4) * _ease((seconds - since_s) / 0.4)
            shake += going[:, None] * _gait(since_s, *_GAITS[activity])
        pose, start_s = pose + change, start_s + seconds

    height_m, tilt = poses.T
    lift = _GRAVITY_M_S2 + np.gradient(np.gradient(height_m)) * _FINE_HZ**2
    none = np.zeros_like(tilt)
    values = shake + np.column_stack(
        [none, lift * np.cos(tilt), lift * np.sin(tilt), -np.gradient(tilt) * _FINE_HZ, none, none]
    )
    values[:, 2] += 0.05 * np.sin(2 * np.pi * 0.25 * time_s)  # Breathing.
    rows = (np.arange(int(len(time_s) * rate_hz / _FINE_HZ)) * _FINE_HZ / rate_hz).astype(int)
    values = values[rows] + rng.normal(size=(len(rows), 6)) * [0.04, 0.04, 0.04, 0.01, 0.01, 0.01]
    return Samples(time_s=time_s[rows], acc=values[:, :3], gyro=values[:, 3:])


def _ease(share: Floats) -> Floats:
    share = np.clip(share, 0, 1)
    return np.asarray(share**3 * (10 - 15 * share + 6 * share**2))


def _gait(since_s: Floats, pace_hz: float, bounce: float) -> Floats:
    pace = 2 * np.pi * pace_hz * since_s
    return bounce * np.column_stack(
        [
            0.3 * np.sin(pace / 2) + 0.25 * np.sin(1.5 * pace),
            np.sin(pace) - 0.3 * np.cos(2 * pace) + 0.15 * np.sin(3 * pace),
            0.45 * np.cos(pace) + 0.2 * np.sin(2 * pace),
            0.08 * np.sin(pace),
            0.15 * np.sin(pace / 2),
            0.08 * np.cos(pace / 2),
        ]
    )


def _landing(since_s: Floats, rng: np.random.Generator) -> Floats:
    """The blow, and the second or so in which a body bounces and settles."""
    after_s = np.maximum(since_s, 0)[:, None]
    rates = 2 * np.pi * rng.uniform(2, 6, 6)
    shake = np.exp(-after_s / 0.3) * np.sin(after_s * rates) * [5, 5, 7, 1.5, 1.5, 1]
    shake[:, 2] -= 25 * np.exp(-((since_s / 0.04) ** 2))
    return np.asarray(shake)
