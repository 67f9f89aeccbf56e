"""The paper's low-pass filter and signal features, and a few more that tell people's actions apart."""

import numpy as np

from homehark_features.actions.align import ACC, GYRO, MAG, RATE_HZ, STEP
from homehark_shared.arrays import Floats
from homehark_shared.messages.actions import WINDOW_STEPS

WINDOW = WINDOW_STEPS * STEP
CUTOFF_HZ = 1.76
"""The paper's: a coefficient of 0.1 at 100 Hz."""
PAPER_BANDS_HZ = (0, 2, 4, 6)
BANDS_HZ = (0, 0.6, 1.2, 1.8, 2.6, 4, 6, 10)
FLOOR = 0.02
"""Sensor noise, in any of the units here. Logarithms bottom out at it, so no device's own hiss is learnt."""

_KEEP = 1 / (1 + 2 * np.pi * CUTOFF_HZ / RATE_HZ)
_LAGS = np.arange(STEP)[:, None] - np.arange(STEP)
_RESPONSE = np.tril((1 - _KEEP) * _KEEP ** np.abs(_LAGS))
_MEMORY = _KEEP ** np.arange(1, STEP + 1)[:, None]
_HZ = np.fft.rfftfreq(WINDOW, 1 / RATE_HZ)
_TAPER = np.hanning(WINDOW) / np.hanning(WINDOW).sum()
_PAPER_BANDS, _BANDS = (
    ((_HZ[:, None] >= edges[:-1]) & (_HZ[:, None] < edges[1:])).astype(float)
    for edges in (PAPER_BANDS_HZ, BANDS_HZ)
)
_QUANTILES = (WINDOW * np.array([0.05, 0.25, 0.5, 0.75, 0.95])).astype(int)


class LowPass:
    """The paper's equation 1, `y[i] = (1 - d) y[i-1] + d x[i]`, unrolled over a step of (STEP, channels)."""

    def __init__(self) -> None:
        self._last: Floats | None = None

    def push(self, values: Floats) -> Floats:
        smooth = _RESPONSE @ values + _MEMORY * (values[0] if self._last is None else self._last)
        self._last = smooth[-1]
        return np.asarray(smooth)


def paper_features(signals: Floats) -> Floats:
    """(channels, WINDOW) to (channels, 8).

    Mean, standard deviation, range, crossings of the mean a second, RMS, and power in three bands. Deviation,
    range and power span decades between sitting and running, so they are logarithms.
    """
    mean = signals.mean(axis=1)
    centred = signals - mean[:, None]
    variance = (centred * centred).mean(axis=1)
    crossings = np.count_nonzero(np.diff(centred > FLOOR), axis=1) * RATE_HZ / WINDOW
    spreads = _log(variance) / 2, np.log(np.ptp(signals, axis=1) + FLOOR / 2)
    bands = _log(_power(centred) @ _PAPER_BANDS)
    return np.column_stack([mean, *spreads, crossings, np.sqrt(variance + mean**2), bands])


def texture(signals: Floats) -> Floats:
    """(channels, WINDOW) to (channels, 15): log power, overall and by band, pace, skew and quantiles."""
    centred = signals - signals.mean(axis=1, keepdims=True)
    variance = (centred * centred).mean(axis=1)
    shape = centred / np.sqrt(variance + FLOOR**2)[:, None]
    power = _power(centred)
    pace_hz = (power @ _HZ) / (power.sum(axis=1) + FLOOR**2)
    skew = np.tanh((shape * shape * shape).mean(axis=1) / 2)
    return np.column_stack(
        [_log(variance), _log(power @ _BANDS), pace_hz, skew, np.sort(shape)[:, _QUANTILES]]
    )


def sensor_features(raw: Floats, smooth: Floats) -> dict[str, Floats]:
    """One sensor's groups, from a window of its (WINDOW, 9) readings and (WINDOW, 3) filtered acceleration.

    `acc` and `magnitude` are the paper's. `motion`, `slow` and `turning` are the same however the sensor
    is worn. `field` tells one place in a home from another.
    """
    acc, gyro = raw[:, ACC].T, raw[:, GYRO].T
    gravity = acc.mean(axis=1)
    up = gravity / (np.linalg.norm(gravity) + FLOOR)
    paper = paper_features(np.vstack([smooth.T, np.linalg.norm(smooth, axis=1)]))
    textures = texture(np.vstack([acc, *_along_and_across(acc, up), gyro, *_along_and_across(gyro, up)]))
    groups = {"acc": paper[:3], "magnitude": paper[3], "axes": textures[:3], "motion": textures[3:5]}
    groups["slow"] = _slow(acc)
    if gyro.any():
        groups |= {"gyro": textures[5:8], "turning": textures[8:]}
    if (field := np.linalg.norm(raw[:, MAG], axis=1)).all():
        dip = (raw[:, MAG] @ up / field).mean()
        groups["field"] = np.array([np.log(field.mean()), np.log(field.std() / field.mean() + 0.003), dip])
    return groups


def _slow(acc: Floats) -> Floats:
    """How much the strength of gravity seems to change from second to second: stairs, a lift, getting up."""
    seconds = acc.reshape(3, -1, RATE_HZ).mean(axis=2)
    strength = np.linalg.norm(seconds, axis=0)
    tilt = seconds / (strength + FLOOR)
    return np.log([strength.std() + 0.003, np.ptp(strength) + 0.01, np.sqrt(tilt.var(axis=1).sum()) + 0.002])


def _along_and_across(vectors: Floats, up: Floats) -> tuple[Floats, Floats]:
    along = up @ vectors
    return along, np.sqrt(np.maximum((vectors * vectors).sum(axis=0) - along * along, 0))


def _power(centred: Floats) -> Floats:
    spectrum = np.fft.rfft(centred * _TAPER)
    return np.asarray(spectrum.real**2 + spectrum.imag**2)


def _log(power: Floats) -> Floats:
    return np.asarray(np.log(power + FLOOR**2 / 10))
