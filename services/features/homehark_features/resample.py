"""Irregular samples to a uniform rate, a batch at a time."""

from typing import NamedTuple

import numpy as np

from homehark_shared.arrays import Floats


class Run(NamedTuple):
    """Uniform samples with no gap inside."""

    time_s: Floats
    """(n,), never empty."""
    values: Floats
    """(n, channels)."""
    fresh: bool
    """Whether it begins the stream or follows a gap, as opposed to continuing the last run."""


class Resampler:
    """Each output is the mean, over one output period, of the line through the inputs.

    That interpolates slow sensors and keeps fast ones from aliasing. The result does not depend on how the
    input is cut into batches. Outputs lie on a grid that starts at the first sample after each gap.
    """

    def __init__(self, rate_hz: float, *, gap_s: float = 2.0) -> None:
        self._period_s = 1 / rate_hz
        self._gap_s = gap_s
        self._time_s: Floats = np.empty(0)
        self._values: Floats = np.empty((0, 0))
        self._origin_s = 0.0
        self._made = 0

    def push(self, time_s: Floats, values: Floats) -> list[Run]:
        """Take (n,) increasing times and (n, channels) finite values."""
        if not len(time_s):
            return []
        runs = []
        steps_s = np.diff(time_s, prepend=self._time_s[-1] if len(self._time_s) else np.inf)
        breaks = (steps_s > self._gap_s) | (steps_s <= 0)
        starts = [0, *(np.flatnonzero(breaks[1:]) + 1)]
        for start, stop in zip(starts, [*starts[1:], len(time_s)], strict=True):
            if breaks[start]:
                self._origin_s, self._made = float(time_s[start]), 0
                self._time_s = time_s[start : start + 1] - self._period_s
                self._values = values[start : start + 1].astype(np.float64)
            self._time_s = np.concatenate([self._time_s, time_s[start:stop]])
            self._values = np.concatenate([self._values, values[start:stop]])
            if run := self._drain():
                runs.append(run)
        return runs

    def _drain(self) -> Run | None:
        at, values = (self._time_s - self._origin_s) / self._period_s, self._values
        stop = int(at[-1] + 0.5)
        if stop <= self._made:
            return None
        edges = np.arange(self._made, stop + 1) - 0.5
        widths = np.diff(at)[:, None]
        areas = (values[1:] + values[:-1]) * (widths / 2)
        left = np.minimum(np.searchsorted(at, edges, side="right"), len(at) - 1) - 1
        into = (edges - at[left])[:, None]
        rise = (values[left + 1] - values[left]) * (into / widths[left])
        integral = (np.cumsum(areas, axis=0) - areas)[left] + (values[left] + rise / 2) * into
        time_s = self._origin_s + (edges[:-1] + 0.5) * self._period_s
        run = Run(time_s, np.diff(integral, axis=0), fresh=self._made == 0)
        self._time_s, self._values, self._made = self._time_s[left[-1] :], values[left[-1] :], stop
        return run
