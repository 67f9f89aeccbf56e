"""The four services' cores in a row, for one sensor's recording."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from homehark_classify.activity import ActivityClassifier, load
from homehark_features.activity import LAG_S, ActivityFeatures
from homehark_notify.detect.activity import ActivityDetector
from homehark_shared.messages.activity import ACTIVITIES, ActivityScores, ActivityVectors
from homehark_shared.messages.motion import Samples
from homehark_training.events import Event
from homehark_training.motion.intake import settle

_GAP_S = 1.0
_SAME = "as before"


class MotionPipeline:
    def __init__(self, placement: str, household: Path | None = None) -> None:
        self._placement = placement
        self._model = load(household)

    def events(self, batches: Iterable[Samples]) -> Iterator[Event]:
        """Falls and activities, each as it is decided, timed from the first sample of a fresh stream."""
        classifier = ActivityClassifier(self._placement, model=self._model)
        return detect(map(classifier.push, describe(self._placement, settle(batches))))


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
