"""A phone's sensors each keep their own time. This puts them on the accelerometer's."""

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

Quantity = Literal["acc", "linear", "gravity", "gyro", "mag"]
"""`acc` includes gravity; `linear` is what is left without it."""
REACH_S = 1.0
"""A reading stands in for its sensor no further from its own time than this."""
MAX_VALUE = 1e20


class Track(NamedTuple):
    time_s: Floats
    """(n,)"""
    xyz: Floats
    """(n, 3)"""

    def where(self, keep: Array) -> "Track":
        return self if keep.all() else Track(self.time_s[keep], self.xyz[keep])

    def measured(self) -> "Track":
        """Without the rows that lack a number."""
        return self.where((np.abs(self.time_s) < MAX_VALUE) & (np.abs(self.xyz) < MAX_VALUE).all(axis=1))

    def then(self, later: "Track") -> "Track":
        return Track(np.concatenate([self.time_s, later.time_s]), np.concatenate([self.xyz, later.xyz]))

    def at(self, time_s: Floats) -> tuple[Floats, Array]:
        """Values at other times, and whether a reading is near enough to each."""
        if np.array_equal(time_s, self.time_s):
            return self.xyz, np.ones(len(time_s), bool)
        if not len(self.time_s):
            return np.zeros((len(time_s), 3)), np.zeros(len(time_s), bool)
        order = np.argsort(self.time_s, kind="stable")
        own_s = self.time_s[order]
        values = np.column_stack([np.interp(time_s, own_s, axis) for axis in self.xyz[order].T])
        return values, own_s.searchsorted(time_s - REACH_S) < own_s.searchsorted(time_s + REACH_S)


NO_READINGS = Track(np.empty(0), np.empty((0, 3)))


def leading(quantities: Collection[Quantity]) -> Quantity:
    """The quantity whose times the others are brought to."""
    if "acc" in quantities:
        return "acc"
    if "linear" not in quantities:
        raise HomeharkError("it holds no acceleration; record the accelerometer too")
    if "gravity" not in quantities:
        raise HomeharkError("its acceleration has no gravity in it; record gravity or total acceleration too")
    return "linear"


def combine(tracks: Mapping[Quantity, Track], sign: int = 1) -> Iterator[Samples]:
    """One batch, or several where the gyroscope starts or stops. iOS's `sign` is -1."""
    lead = leading(tracks)
    time_s, acc = tracks[lead]
    if lead == "linear":
        gravity, known = tracks["gravity"].at(time_s)
        time_s, acc = Track(time_s, acc + gravity).where(known)
    if not len(time_s):
        return
    gyro, has_gyro = tracks.get("gyro", NO_READINGS).at(time_s)
    mag, has_mag = tracks.get("mag", NO_READINGS).at(time_s)
    changes = np.flatnonzero(np.diff(has_gyro) | np.diff(has_mag)) + 1
    for start, end in pairwise([0, *changes, len(time_s)]):
        yield Samples(
            time_s=time_s[start:end],
            acc=sign * acc[start:end],
            gyro=gyro[start:end] if has_gyro[start] else None,
            mag=mag[start:end] if has_mag[start] else None,
        )
