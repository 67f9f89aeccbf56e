"""Why a baby cries, said only when the model has shown that it knows."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from homehark_classify.sound.fitted import Part
from homehark_classify.sound.svm import Svc
from homehark_shared.arrays import Array
from homehark_shared.messages.sound import Reason

SIGNIFICANT = 0.01


@dataclass(frozen=True)
class Trial(Part):
    """How the model did on cries that it had not seen."""

    p_value: Array
    """Of the permutation test of its balanced accuracy over the reasons."""
    reasons: Array
    precision: Array
    """For each reason, the share of the times that it was named that it was right."""

    def trusted(self) -> list[str]:
        """A model that beats chance overall may still be mostly wrong about one reason."""
        reasons: list[str] = self.reasons[(self.p_value <= SIGNIFICANT) & (self.precision > 0.5)].tolist()
        return reasons


class Model:
    def __init__(self, folder: Path) -> None:
        self._trusted = Trial.load(folder).trusted()
        self._svc = Svc.load(folder)

    def judge(self, vectors: Array) -> Reason:
        """The vector of one clip to its reason. A vector of zeros means that no frame held crying."""
        answer = str(self._svc.predict(vectors[None])[0])
        return cast(Reason, answer) if vectors.any() and answer in self._trusted else "unknown"
