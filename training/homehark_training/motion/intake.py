"""A whole recording through capture's motion stream."""

import logging
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial

import numpy as np
from msgspec.structs import replace

from homehark_capture.motion import MotionStream
from homehark_capture.motion_units import LapseError
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

log = logging.getLogger(__name__)

_PIECE = 20
_PATIENCE = 6000
"""After a lapse, samples are kept back until this many have been right."""
_REFUSALS = 60
"""Of about 2 s each: a recording that is wrong for so long before then is not merely glitching."""


def settle(batches: Iterable[Samples]) -> Iterator[Samples]:
    """Ordered samples, timed from the first.

    Some sensors change their range for a few seconds. As in the mesh, such a stretch is skipped and the rest
    is used; only a recording whose gravity is mostly wrong is refused.
    """
    intake, waiting = _Intake(), []
    for samples in intake.released(batches):
        waiting.append(samples)
        if not intake.lapse or intake.used > _PATIENCE:
            yield from waiting
            waiting.clear()
    if intake.lapse and intake.used < intake.given / 3:
        raise intake.lapse
    if not intake.used:
        raise HomeharkError("there are too few motion samples to tell anything")
    if intake.lapse:
        log.warning("skipped %d of %d samples: %s", intake.given - intake.used, intake.given, intake.lapse)
    yield from waiting


class _Intake:
    """A `MotionStream` that carries on past lapses of gravity, and counts what they cost."""

    def __init__(self) -> None:
        self.lapse: LapseError | None = None
        self.given = self.used = self._refusals = 0
        self._stream = MotionStream()
        self._first_s = np.nan

    def released(self, batches: Iterable[Samples]) -> Iterator[Samples]:
        for batch in batches:
            if not self.given and len(batch.time_s):
                self._first_s = batch.time_s[0]
            self.given += len(batch.time_s)
            before = copy(self._stream)
            try:
                yield from self._timed(self._stream.push(batch))
            except LapseError:  # Again in small pieces, so that only the wrong stretch is lost.
                self._stream = before
                for start in range(0, len(batch.time_s), _PIECE):
                    piece = batch.rows(slice(start, start + _PIECE))
                    yield from self._tried(partial(self._stream.push, piece))
        yield from self._tried(self._stream.flush)

    def _tried(self, release: Callable[[], Samples | None]) -> Iterator[Samples]:
        try:
            yield from self._timed(release())
        except LapseError as error:
            self.lapse = self.lapse or error
            self._refusals += 1
            if self._refusals > _REFUSALS and self.used < _PATIENCE:
                raise self.lapse from None

    def _timed(self, samples: Samples | None) -> Iterator[Samples]:
        if samples:
            # The file's first stamp, unless that one was out of order or wild.
            if not self.used and not 0 <= samples.time_s[0] - self._first_s < 3600:
                self._first_s = samples.time_s[0]
            self.used += len(samples.time_s)
            yield replace(samples, time_s=samples.time_s - self._first_s)
