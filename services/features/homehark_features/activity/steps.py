"""The features of each quarter second, from the 5.12 s that end there."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from homehark_features.activity.attitude import RATE_HZ, angle, dot, length, unit
from homehark_features.activity.bearing import Bearing
from homehark_shared.arrays import Array, Floats

WINDOW = 256
SLIDES = (
    "norm_mean_32",
    "norm_mean_512",
    "norm_std_256",
    "norm_main_hz_128",
    "norm_low_128",
    "norm_low_512",
    "norm_band_64",
    "norm_vertical_correlation_128",
    "horizontal_mean_128",
    "horizontal_max_128",
    "horizontal_std_128",
    "vertical_mean_32",
    "vertical_mean_64",
    "vertical_max_128",
    "vertical_iqr_128",
    "vertical_std_128",
    "horizontal_turn_128",
    "tilt_range_128",
    "global_vertical_mean_32",
)
"""The first columns: the features of Frank et al., each ending in its window in hundredths of a second."""

_BLOCK = 16
_BANDS_HZ = np.array([0.3, 0.9, 1.3, 1.7, 2.1, 2.5, 2.9, 3.6, 4.6, 6.0, 9.0])
_SMOOTH = np.hanning(18)[1:-1] / np.hanning(18).sum()
_TICKS_S = (np.arange(14) - 6.5) * 8 / RATE_HZ
_RISE = -_TICKS_S * np.exp(-(_TICKS_S**2) / (2 * 0.45**2)) * 8 / RATE_HZ * 2
"""Vertical acceleration to how fast the body rose a second ago. Odd, so bias cancels; smooth, so paces do."""


def describe(
    signal: Floats, steady: Floats, ends: Array, age: Array, bearing: Bearing
) -> tuple[Floats, Floats]:
    """(n, features) and the (n,) movement, for the windows of `signal` that stop before each of `ends`.

    A signal's columns are acceleration, turn rate, and whether there is a gyroscope; `steady` is its
    acceleration after `attitude.steadied`, and `age` counts the real samples before each end.
    """

    def last(values: Floats, count: int) -> Floats:
        return np.asarray(sliding_window_view(values, count, axis=0)[ends - count], np.float32)

    def block_means(values: Floats, size: int, count: int) -> Floats:
        sums = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values]), axis=0)
        return np.asarray(np.diff(sums[ends[:, None] - size * np.arange(count, -1, -1)], axis=1) / size)

    acc, gyro = signal[:, :3], signal[:, 3:6]
    norms = length(acc)
    norm = last(norms, WINDOW)
    blocks = block_means(acc, _BLOCK, WINDOW // _BLOCK)
    spread = np.sqrt(np.maximum(block_means(norms**2, _BLOCK, 16) - dot(blocks, blocks), 1e-6))
    fine = block_means(acc, 4, 16)
    mean = fine.mean(axis=1)
    sway = fine - mean[:, None]
    movement = np.sqrt(dot(sway, sway).mean(axis=1))
    gravity = unit(mean)
    rise = length(block_means(acc, 8, 14)) @ _RISE

    power = {count: _power(norm[:, -count:]) for count in (32, 64, 128, 256)}
    regularity, lag_s = _regularity(norm[:, -128:])
    shake = norm[:, -128:].reshape(-1, 4, 32).std(axis=2)
    drift = angle(unit(blocks[:, -8:-4].sum(axis=1)), gravity)
    gait = (
        (shake.min(axis=1) > np.maximum(0.3, 0.25 * shake.max(axis=1))) & (regularity > 0.4) & (drift < 0.3)
    )
    up, memory = bearing.follow(gravity, length(fine) @ _SMOOTH, movement, gait)

    up32 = up.astype(np.float32)[:, None, :]
    recent = norm[:, -64:]
    vertical = (up32 @ last(acc, 64))[:, 0]
    horizontal = np.sqrt(np.maximum(recent**2 - vertical**2, 1e-3))
    turns = last(gyro, 64)
    turn = np.einsum("nit,nit->nt", turns, turns)
    tipping = np.maximum(turn - (up32 @ turns)[:, 0] ** 2, 0).mean(axis=1)
    ranked = np.sort(vertical, axis=1)
    tilts = angle(unit(blocks), up[:, None])
    world = block_means(steady, _BLOCK, 8)
    lift = dot(world, unit(world.sum(axis=1))[:, None])
    swing, bounce = (
        recent - recent.mean(axis=1, keepdims=True),
        vertical - vertical.mean(axis=1, keepdims=True),
    )
    norm_std, vertical_std = np.sqrt(dot(swing, swing) / 64), np.sqrt(dot(bounce, bounce) / 64)
    level = length(blocks)

    slides = [
        norm[:, -16:].mean(axis=1),
        norm.mean(axis=1),
        _log(norm[:, -128:].std(axis=1)),
        (power[64][:, 1:13].argmax(axis=1) + 1) * RATE_HZ / 64,
        _band(power[64], 0, 2.2),
        _band(power[256], 0, 2.2),
        _band(power[32], 1.5, 4.7),
        dot(swing, bounce) / 64 / (norm_std * vertical_std + 1e-2),
        _log(horizontal.mean(axis=1)),
        _log(horizontal.max(axis=1)),
        _log(horizontal.std(axis=1)),
        vertical[:, -16:].mean(axis=1),
        vertical[:, -32:].mean(axis=1),
        ranked[:, -1],
        _log(ranked[:, 48] - ranked[:, 16]),
        _log(vertical_std),
        _log(np.sqrt(tipping)),
        _log(np.ptp(tilts[:, -4:], axis=1)),
        lift[:, -1],
    ]
    bands = np.add.reduceat(power[128], np.ceil(_BANDS_HZ * 128 / RATE_HZ).astype(int), axis=1)[:, :-1]
    extras = [
        np.arcsinh(3 * (level[:, 4:] - level.mean(axis=1, keepdims=True))),
        np.arcsinh(lift - lift.mean(axis=1, keepdims=True)),
        np.sqrt(angle(unit(blocks[:, [0, 3, 6, 8, 10, 11, 12, 13, 14]]), unit(blocks[:, -1:])) + 1e-3),
        _log(spread[:, [1, 4, 7, 9, 11, 12, 13, 14, 15]]),
        tilts[:, [0, 6, 11, 14]],
        _log(tilts[:, -3:].mean(axis=1)),
        _log(np.sqrt(bands)),
        regularity,
        lag_s,
        _log(movement),
        np.arcsinh(10 * rise),
        recent.min(axis=1),
        _log(recent.max(axis=1)),
        np.clip(5 - norm[:, -128:], 0, None).reshape(-1, 4, 32).mean(axis=2),
        (swing * swing * swing).mean(axis=1) / (norm_std**3 + 1e-2),
        _log(np.sqrt(turn.reshape(-1, 2, 32).mean(axis=2))),
        signal[ends - 1, 6],
        # The only columns that depend on how the sensor is turned: they settle a posture before any walk.
        np.abs(gravity),
        np.abs(up[:, 2]),
        np.minimum(age / 128, 1),
        memory,
    ]
    return np.column_stack(slides + extras).astype(np.float32), movement


def _log(values: Floats) -> Floats:
    """The offset hides the differences between quiet sensors."""
    return np.asarray(np.log(values + 0.03))


def _power(windows: Floats) -> Floats:
    spectrum = np.fft.rfft(windows, norm="forward")
    spectrum[:, 0] = 0
    return np.asarray(spectrum.real**2 + spectrum.imag**2)


def _band(power: Floats, low_hz: float, high_hz: float) -> Floats:
    bins_per_hz = 2 * (power.shape[1] - 1) / RATE_HZ
    return _log(np.sqrt(power[:, int(np.ceil(low_hz * bins_per_hz)) : int(high_hz * bins_per_hz) + 1].sum(1)))


def _regularity(windows: Floats) -> tuple[Floats, Floats]:
    """The highest autocorrelation below 6 Hz at the lag of a pace or a stride, and that lag."""
    power = _power(np.pad(windows - windows.mean(axis=1, keepdims=True), ((0, 0), (0, 128))))[:, :31]
    correlation = (power @ _COSINES) / (power.sum(axis=1, keepdims=True) + 1e-6)
    return correlation.max(axis=1), _LAGS[(correlation - _LAGS / 400).argmax(axis=1)] / RATE_HZ


_LAGS = np.arange(14, 72)
_COSINES = (np.cos(2 * np.pi * np.outer(np.arange(31), _LAGS) / 256) * 128 / (128 - _LAGS)).astype(np.float32)
