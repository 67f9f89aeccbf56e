"""The four services' cores in a row, for one sensor's recording."""

import logging
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from homehark_capture.motion import MotionStream
from homehark_capture.motion_units import LapseError
from homehark_classify.activity import ActivityClassifier, load
from homehark_features.activity import LAG_S, ActivityFeatures
from homehark_notify.detect.activity import ActivityDetector
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.activity import ACTIVITIES, ActivityScores, ActivityVectors
from homehark_shared.messages.motion import Samples
from homehark_training.events import Event

log = logging.getLogger(__name__)

_GAP_S = 1.0
_SAME = "as before"
_PIECE = 20
_PATIENCE = 6000
"""After a lapse, samples are kept back until this many have been right."""
_REFUSALS = 60
"""Of about 2 s each: a recording that is wrong for so long before then is not merely glitching."""


class MotionPipeline:
    def __init__(self, placement: str, household: Path | None = None) -> None:
        self._placement = placement
        self._model = load(household)

    def events(self, batches: Iterable[Samples]) -> Iterator[Event]:
        """Falls and activities, each as it is decided, timed from the first sample of a fresh stream."""
        classifier = ActivityClassifier(self._placement, model=self._model)
        return detect(map(classifier.push, describe(self._placement, settle(batches))))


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
                for piece in _pieces(batch):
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


def _pieces(batch: Samples) -> Iterator[Samples]:
    for start in range(0, len(batch.time_s), _PIECE):
        rows = slice(start, start + _PIECE)
        gyro, mag = (None if values is None else values[rows] for values in (batch.gyro, batch.mag))
        yield Samples(time_s=batch.time_s[rows], acc=batch.acc[rows], gyro=gyro, mag=mag)


def describe(placement: str, batches: Iterable[Samples]) -> Iterator[ActivityVectors]:
    features = ActivityFeatures(placement)
    yield from map(features.push, batches)
    yield features.flush()


def detect(stream: Iterable[ActivityScores]) -> Iterator[Event]:
    """An activity's event runs from when it took the lead, and its confidence is its mean belief."""
    detector, spans = ActivityDetector(), _Spans()
    for scores in stream:
        for fall in detector.push(scores):
            yield Event(
                kind="fall", start_s=max(fall.start_s, 0), end_s=fall.end_s, confidence=fall.confidence
            )
        yield from spans.push(scores, detector.changes)
    yield from spans.close(spans.last_s + LAG_S)


class _Spans:
    """Turns the detector's changes into events that tile the recording, except for its gaps."""

    def __init__(self) -> None:
        self.last_s = -np.inf
        self._label: str | None = None
        self._start_s = 0.0
        self._belief = np.zeros(len(ACTIVITIES))

    def push(self, scores: ActivityScores, changes: list[tuple[float, str | None]]) -> Iterator[Event]:
        time_s = scores.time_s
        if not len(time_s):
            return
        # A cut is where one event starts, where the last one ends, and the new label; a gap keeps the old.
        previous_s = np.concatenate([[self.last_s], time_s[:-1]])
        gaps = [
            (time_s[i], previous_s[i] + LAG_S, _SAME) for i in np.flatnonzero(time_s - previous_s > _GAP_S)
        ]
        done = 0
        for start_s, end_s, label in sorted(
            [*gaps, *((at_s, at_s, new) for at_s, new in changes)], key=lambda cut: cut[:2]
        ):
            stop = max(done, int(np.searchsorted(time_s, start_s)))
            self._belief += scores.belief[done:stop].sum(axis=0)
            yield from self.close(end_s)
            done, self._start_s = stop, max(float(start_s), self._start_s)
            self._label = self._label if label == _SAME else label
        self._belief += scores.belief[done:].sum(axis=0)
        self.last_s = float(time_s[-1])

    def close(self, end_s: float) -> Iterator[Event]:
        if self._label and end_s > self._start_s:
            share = self._belief[ACTIVITIES.index(self._label)] / max(self._belief.sum(), 1e-9)
            yield Event(
                kind="activity",
                start_s=self._start_s,
                end_s=float(end_s),
                confidence=float(share),
                details={"label": self._label},
            )
        self._belief[:] = 0
