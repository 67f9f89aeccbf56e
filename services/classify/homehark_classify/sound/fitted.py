"""The fitted parts of the papers' models: each is a dataclass of arrays, kept as one npz file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import BadZipFile

import numpy as np

from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError


class Part:
    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            with cls._file(folder).open("rb") as file:
                return cls(**np.load(file))
        except (OSError, EOFError, BadZipFile, TypeError, ValueError) as error:
            raise HomeharkError(
                f"{cls._file(folder)} is missing or damaged: train the model again"
            ) from error

    def save(self, folder: Path) -> None:
        np.savez_compressed(self._file(folder), **vars(self))

    @classmethod
    def _file(cls, folder: Path) -> Path:
        return folder / f"{cls.__name__.lower()}.npz"


@dataclass(frozen=True)
class Threshold(Part):
    """Turns a method's own margin into a score from 0 to 1."""

    margin: Array
    """Scores 0.5."""
    spread: Array
    """This much more or less margin scores 0.9 or 0.1."""

    def scores(self, margins: Floats) -> list[float]:
        scores: list[float] = (
            0.5 + 0.5 * np.tanh(np.log(3) * (margins - self.margin) / self.spread)
        ).tolist()
        return scores
