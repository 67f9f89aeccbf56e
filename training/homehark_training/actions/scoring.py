"""What was said against what was done. `unknown` always counts as wrong."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from homehark_classify.actions.classifier import verdict
from homehark_classify.actions.judges import BodyJudge, ExampleJudge, WatchJudge
from homehark_shared.messages.actions import UNKNOWN
from homehark_training.actions.takes import Take


class Rates(NamedTuple):
    sensitivity: float
    specificity: float
    f1: float


@dataclass
class Tally:
    done: list[str] = field(default_factory=list)
    said: list[str] = field(default_factory=list)

    def add(self, done: Iterable[str], said: Iterable[str]) -> None:
        self.done += done
        self.said += said

    def stream(
        self, takes: Iterable[Take], new_judge: Callable[[], BodyJudge | ExampleJudge | WatchJudge]
    ) -> None:
        """Score every step of each take, as a stream of its own."""
        for take in takes:
            judge = new_judge()
            said = [verdict(step, [judge.opinion(step)]).action for step in take.steps]
            self.add([take.label] * len(said), said)

    @property
    def right(self) -> int:
        return sum(done == said for done, said in zip(self.done, self.said, strict=True))

    @property
    def accuracy(self) -> float:
        return self.right / len(self.done)

    @property
    def unknown(self) -> float:
        return self.said.count(UNKNOWN) / len(self.said)

    @property
    def macro_f1(self) -> float:
        return float(np.mean([rates.f1 for rates in self.rates().values()]))

    def rates(self) -> dict[str, Rates]:
        done, said = np.array(self.done), np.array(self.said)
        rates = {}
        for action in sorted(set(self.done)):
            was, named = done == action, said == action
            hits, false = int((was & named).sum()), int((~was & named).sum())
            specificity = 1 - false / max(int((~was).sum()), 1)
            rates[action] = Rates(hits / int(was.sum()), specificity, 2 * hits / int(was.sum() + named.sum()))
        return rates

    def for_card(self) -> dict[str, object]:
        return {
            "steps": len(self.done),
            "accuracy": round(self.accuracy, 4),
            "macro_f1": round(self.macro_f1, 4),
            "unknown": round(self.unknown, 4),
            "f1": {action: round(rates.f1, 3) for action, rates in self.rates().items()},
        }
