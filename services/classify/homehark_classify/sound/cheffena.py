"""Falls by Cheffena's best pair: a spectrogram and a network with ten hidden units."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from homehark_classify.sound.fitted import Part, Threshold
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.envelope import Kind


@dataclass(frozen=True)
class Perceptron(Part):
    hidden: Floats
    """(features, units)"""
    hidden_bias: Floats
    output: Floats
    output_bias: Array

    def margins(self, vectors: Floats) -> Floats:
        """(n, features) to (n,): the log odds of a fall."""
        odds: Floats = np.tanh(vectors @ self.hidden + self.hidden_bias) @ self.output + self.output_bias
        return odds


class Model:
    def __init__(self, folder: Path) -> None:
        self._perceptron = Perceptron.load(folder)
        self._threshold = Threshold.load(folder)

    def score(self, vectors: Array) -> dict[Kind, list[float]]:
        return {"fall": self._threshold.scores(self._perceptron.margins(vectors))}
