"""Asks the wearer's own model first, then the watch model, then the body model."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from homehark_classify.actions.examples import POSTURES, ExampleModel, Examples
from homehark_classify.actions.judges import BodyJudge, ExampleJudge, Opinion, WatchJudge, WatchModel
from homehark_classify.store import locate
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import UNKNOWN, ActionScores, ActionVectors, Step, Verdict

log = logging.getLogger("homehark.classify")


def own_model_folder(household: Path, wearer_id: str) -> Path:
    return household / "actions" / wearer_id


class ActionClassifier:
    """One wearer's. A shipped model loads when the first step that suits it comes."""

    def __init__(self, wearer_id: str, household: Path | None) -> None:
        self._household = household
        self._folder = own_model_folder(household, wearer_id) if household and wearer_id else None
        self._trained_ns: int | None = None
        self._own: ExampleJudge | None = None

    def push(self, vectors: ActionVectors) -> ActionScores:
        if self._folder:
            self._notice_training(self._folder)
        return ActionScores(verdicts=[verdict(step, list(self._opinions(step))) for step in vectors.steps])

    def _opinions(self, step: Step) -> Iterator[Opinion | None]:
        if self._own:
            yield self._own.opinion(step)
        if step.watch is not None:
            yield self._watch.opinion(step)
        if step.features.keys() & POSTURES:
            yield self._body.opinion(step)

    @cached_property
    def _watch(self) -> WatchJudge:
        return WatchJudge(WatchModel(locate("watch", self._household)))

    @cached_property
    def _body(self) -> BodyJudge:
        return BodyJudge(ExampleModel(Examples.load(locate("body", self._household))))

    def _notice_training(self, folder: Path) -> None:
        card = folder / "card.json"
        trained_ns = card.stat().st_mtime_ns if card.exists() else None
        if trained_ns == self._trained_ns:
            return
        self._trained_ns, self._own = trained_ns, None
        if trained_ns is not None:
            try:
                self._own = ExampleJudge(ExampleModel(Examples.load(folder)))
            except HomeharkError as error:
                log.warning("%s; using the shipped models", error)


def verdict(step: Step, opinions: list[Opinion | None]) -> Verdict:
    """The first opinion that is sure."""
    given = [opinion for opinion in opinions if opinion]
    for opinion in given:
        if opinion.sure:
            return Verdict(step=step, action=opinion.action, confidence=opinion.confidence)
    return Verdict(step=step, action=UNKNOWN, confidence=max((one.confidence for one in given), default=0.0))
