"""The services' cores in a row, for one wearer's recording."""

import csv
import heapq
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from homehark_classify.actions import ActionClassifier
from homehark_classify.actions.classifier import own_model_folder
from homehark_features.actions import ActionFeatures
from homehark_shared.config.section import slug
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import MOVEMENTS, STEP_S, ActionVectors, Step, Verdict, angles_from
from homehark_shared.messages.motion import Placement, Samples
from homehark_training.events import Event
from homehark_training.motion.intake import settle

log = logging.getLogger(__name__)

Batches = Mapping[Placement, Iterable[Samples]]

PIECE_S = 30.0
MAX_HEAD_START_S = 3600.0
"""Sensors that were worn together were switched on within this time, if their clocks agree."""


class ActionPipeline:
    def __init__(
        self, placements: Sequence[Placement], household: Path | None = None, wearer_id: str = ""
    ) -> None:
        wearer_id = wearer_id and slug(wearer_id)
        if wearer_id and not (household and (own_model_folder(household, wearer_id) / "card.json").exists()):
            raise HomeharkError(
                f"{household} has no model for {wearer_id!r}; `homehark train actions` makes one"
            )
        self._placements = list(placements)
        self._household = household
        self._wearer_id = wearer_id

    def events(self, batches: Batches, table: Path | None = None) -> Iterator[Event]:
        """One event for each stretch of one action. Each call is a new stream.

        `table` gets the joint angles and the running movement counts, as CSV.
        """
        classifier = ActionClassifier(self._wearer_id, self._household)
        vectors = describe(batches)
        if table:
            vectors = _tabulated(vectors, angles_from(self._placements), table)
        return _stretches(verdict for some in vectors for verdict in classifier.push(some).verdicts)


def describe(batches: Batches) -> Iterator[ActionVectors]:
    """Features, timed from the first sample of any sensor."""
    features = ActionFeatures(list(batches))
    pieces = [_pieces(*sensor) for sensor in _with_delays(batches)]
    for _, placement, samples in heapq.merge(*pieces, key=lambda piece: piece[0]):
        if vectors := features.push(placement, samples):
            yield vectors
    if vectors := features.flush():
        yield vectors


def _with_delays(batches: Batches) -> Iterator[tuple[Placement, Iterable[Samples], float]]:
    """How long after the first each sensor starts. One that shares no time with it has a clock of its own."""
    streams, starts_s = {}, {}
    for placement, given in batches.items():
        stream = (batch for batch in given if np.isfinite(batch.time_s).any())
        if first := next(stream, None):
            streams[placement] = chain([first], stream)
            starts_s[placement] = float(first.time_s[np.isfinite(first.time_s)][0])
    if not streams:
        return
    earliest = min(starts_s, key=starts_s.__getitem__)
    origin_s, reach_s, ahead = starts_s[earliest], starts_s[earliest], []
    needed_s = max(start_s for start_s in starts_s.values() if start_s - origin_s <= MAX_HEAD_START_S)
    while reach_s < needed_s and (batch := next(streams[earliest], None)):
        ahead.append(batch)
        reach_s = float(np.nanmax(batch.time_s))
    streams[earliest] = chain(ahead, streams[earliest])
    for placement, start_s in starts_s.items():
        shares_time = start_s <= min(reach_s, needed_s)
        if not shares_time:
            log.warning(
                "the %s and %s sensors share no time; taking them to start together", earliest, placement
            )
        yield placement, streams[placement], start_s - origin_s if shares_time else 0.0


def _pieces(
    placement: Placement, batches: Iterable[Samples], delay_s: float
) -> Iterator[tuple[float, Placement, Samples]]:
    """Settled samples in short pieces with no long gap inside, so that the sensors advance together."""
    for batch in settle(batches):
        time_s = batch.time_s + delay_s
        cuts = np.flatnonzero(np.diff(time_s // PIECE_S)) + 1
        for start, stop in pairwise([0, *cuts, len(time_s)]):
            yield time_s[start], placement, replace(batch, time_s=time_s).rows(slice(start, stop))


def _stretches(verdicts: Iterable[Verdict]) -> Iterator[Event]:
    label, start_s, end_s, total = "", 0.0, 0.0, 0.0

    def ended() -> Iterator[Event]:
        if label:
            confidence = total * STEP_S / (end_s - start_s)
            yield Event(
                kind="action", start_s=start_s, end_s=end_s, confidence=confidence, details={"label": label}
            )

    for verdict in verdicts:
        if verdict.action != label or verdict.step.end_s - end_s > STEP_S:
            yield from ended()
            label, start_s, total = verdict.action, verdict.step.end_s - STEP_S, 0.0
        end_s, total = verdict.step.end_s, total + verdict.confidence
    yield from ended()


def _tabulated(vectors: Iterable[ActionVectors], angles: list[str], path: Path) -> Iterator[ActionVectors]:
    if not angles:
        raise HomeharkError("joint angles need a back sensor, or sensors on both sides of an elbow or a knee")
    movements = [movement for angle in angles for movement in MOVEMENTS[angle]]
    counts: Counter[str] = Counter()
    calibrated = False
    try:
        file = path.open("w", newline="")
    except OSError as error:
        raise HomeharkError(f"cannot write {path}: {error.strerror}") from error
    with file:
        table = csv.writer(file)
        table.writerow(
            ["time", *(f"{name}_deg" for name in angles), *(f"{name}_count" for name in movements)]
        )
        for some in vectors:
            for step in some.steps:
                counts.update(step.movements)
                calibrated |= bool(step.angles_deg)
                so_far = [counts[movement] for movement in movements]
                table.writerows([*row, *so_far] for row in _rows(step, angles))
            yield some
    if not calibrated:
        log.warning("%s has no angles: they need gyroscopes, and a few seconds of standing still", path)


def _rows(step: Step, angles: list[str]) -> Iterator[tuple[object, ...]]:
    count = max(map(len, step.angles_deg.values()), default=0)
    time_s = np.linspace(step.end_s - STEP_S, step.end_s, count, endpoint=False).round(2).tolist()
    known = {name: (series.astype(float).round(1) + 0.0).tolist() for name, series in step.angles_deg.items()}
    return zip(time_s, *(known.get(name, [""] * count) for name in angles), strict=True)
