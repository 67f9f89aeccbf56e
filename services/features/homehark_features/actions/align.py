"""Several sensors, at their own rates and arriving in their own time, as steps on one grid."""

from collections.abc import Iterator, Sequence

import numpy as np

from homehark_features.resample import Resampler
from homehark_shared.arrays import Floats
from homehark_shared.messages.actions import STEP_S
from homehark_shared.messages.motion import Placement, Samples

RATE_HZ = 50
STEP = round(STEP_S * RATE_HZ)
ACC, GYRO, MAG = slice(0, 3), slice(3, 6), slice(6, 9)
"""A block's columns. A gyroscope or magnetometer that is absent reads exactly zero."""
WAIT_S = 8.0
"""How far a sensor may trail the others before a step goes ahead without it."""
GAP_S = 1.0
"""A shorter silence is bridged."""

Blocks = dict[Placement, Floats]
"""(STEP, 9) for each sensor that covered at least half of a step."""


class Aligner:
    """Step `n` covers the time from `n * STEP_S`."""

    def __init__(self, placements: Sequence[Placement]) -> None:
        self._resamplers = {placement: Resampler(RATE_HZ, gap_s=GAP_S) for placement in placements}
        self._latest_s = dict.fromkeys(placements, -np.inf)
        self._resampled_s = dict.fromkeys(placements, -np.inf)
        self._held: dict[Placement, list[Floats]] = {}
        self._waiting: dict[int, Blocks] = {}
        self._released_s = -np.inf

    def push(self, placement: Placement, samples: Samples) -> Iterator[tuple[int, Blocks]]:
        """The steps that are now complete, or that have waited long enough."""
        rows = np.zeros((len(samples.time_s), 10))
        for columns, measured in (
            (ACC, samples.acc),
            (GYRO, samples.gyro),
            (MAG, samples.mag),
            (9, samples.time_s),
        ):
            if measured is not None:
                rows[:, columns] = measured
        self._latest_s[placement] = rows[-1, 9]
        if rows[-1, 9] > self._released_s - GAP_S:
            self._held.setdefault(placement, []).append(rows)
        # The wait runs from the batch's start: one long batch does not make the other sensors late.
        due_s = max(min(self._latest_s.values()), rows[0, 9] - WAIT_S) // STEP_S * STEP_S
        return self._release(due_s) if due_s > self._released_s else iter(())

    def flush(self) -> Iterator[tuple[int, Blocks]]:
        return self._release(max([0.0, *self._latest_s.values()]) // STEP_S * STEP_S + STEP_S)

    def _resample(self, placement: Placement, rows: Floats) -> None:
        time_s = rows[:, 9]
        # The resampler lays its grid from the first sample after a gap, so that sample moves onto ours.
        first = np.diff(time_s, prepend=self._resampled_s[placement]) > GAP_S
        on_grid_s = np.where(first, np.floor(time_s * RATE_HZ) / RATE_HZ, time_s)
        for run in self._resamplers[placement].push(on_grid_s, rows[:, :9]):
            self._file(placement, round(run.time_s[0] * RATE_HZ), run.values)
        self._resampled_s[placement] = time_s[-1]

    def _file(self, placement: Placement, first: int, values: Floats) -> None:
        for step in range(first // STEP, (first + len(values) - 1) // STEP + 1):
            if step * STEP_S >= self._released_s:
                blocks = self._waiting.setdefault(step, {})
                if placement not in blocks:
                    blocks[placement] = np.full((STEP, 9), np.nan)
                offset = step * STEP - first
                part = values[max(offset, 0) : offset + STEP]
                blocks[placement][max(-offset, 0) :][: len(part)] = part

    def _release(self, until_s: float) -> Iterator[tuple[int, Blocks]]:
        # Resampling costs by the call, so it waits until a step is due.
        while self._held:
            placement, batches = self._held.popitem()
            self._resample(placement, np.concatenate(batches))
        self._released_s = until_s
        for step in sorted(step for step in self._waiting if (step + 1) * STEP_S <= until_s):
            whole = {
                placement: filled
                for placement, block in self._waiting.pop(step).items()
                if (filled := _filled(block)) is not None
            }
            if whole:
                yield step, whole


def _filled(block: Floats) -> Floats | None:
    """A stream begins and ends part of the way through a step: hold its nearest reading."""
    known = np.flatnonzero(np.isfinite(block[:, 0]))
    if len(known) < STEP // 2:
        return None
    if len(known) == STEP:
        return block
    return np.stack([np.interp(np.arange(STEP), known, column) for column in block[known].T], axis=1)
