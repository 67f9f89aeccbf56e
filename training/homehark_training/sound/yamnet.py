"""YAMNet (Google, Apache-2.0): the network's teacher, and the peer that it is compared with."""

from pathlib import Path

import numpy as np

from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError

BLOCK = 15_600
CLASSES = 521
SPEECH, CRYING, BABY_CRY, WHIMPER, MUSIC = 0, 19, 20, 21, 132
VOICED = [*range(1, 34), *range(67, 132)]
"""Shouts, laughter, song and animals."""


class Yamnet:
    def __init__(self, path: Path) -> None:
        from ai_edge_litert.interpreter import Interpreter

        try:
            self._interpreter = Interpreter(str(path), num_threads=1)
        except ValueError as error:
            raise HomeharkError(f"{path} is not YAMNet's TFLite classification model: {error}") from error
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._output = self._interpreter.get_output_details()[0]["index"]

    def scores(self, samples: Floats, hop: int = BLOCK) -> Floats:
        """(blocks, CLASSES) for each whole block of float samples."""
        rows = []
        for start in range(0, len(samples) - BLOCK + 1, hop):
            self._interpreter.set_tensor(self._input, samples[start : start + BLOCK].astype(np.float32))
            self._interpreter.invoke()
            rows.append(self._interpreter.get_tensor(self._output)[0])
        return np.reshape(rows, (-1, CLASSES))
