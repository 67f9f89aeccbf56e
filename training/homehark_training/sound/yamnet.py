"""YAMNet (Google, Apache-2.0): the network's teacher, and the peer that it is compared with."""

import warnings
from pathlib import Path

import numpy as np

from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError

BLOCK = 15_600
CLASSES = 521
EMBEDDING = 1024
SPEECH, CRYING, BABY_CRY, WHIMPER, MUSIC = 0, 19, 20, 21, 132
VOICED = [*range(1, 34), *range(67, 132)]
"""Shouts, laughter, song and animals."""


class Yamnet:
    def __init__(self, path: Path, *, teaching: bool = False) -> None:
        """Only a teacher gives `embeddings`, which slows it a little."""
        from ai_edge_litert.interpreter import Interpreter

        try:
            # The embedding is no output of the file, and keeping inner tensors draws a warning.
            with warnings.catch_warnings(action="ignore"):
                self._interpreter = Interpreter(
                    str(path), num_threads=1, experimental_preserve_all_tensors=teaching
                )
            tensors = self._interpreter.get_tensor_details()
            (self._embedding,) = (it["index"] for it in tensors if it["name"].endswith("28/reduce_mean"))
        except ValueError as error:
            raise HomeharkError(f"{path} is not YAMNet's TFLite classification model: {error}") from error
        self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._output = self._interpreter.get_output_details()[0]["index"]

    def scores(self, samples: Floats, hop: int = BLOCK) -> Floats:
        """(blocks, CLASSES) for each whole block of float samples."""
        return np.reshape(self._read(self._output, samples, hop), (-1, CLASSES))

    def embeddings(self, samples: Floats, hop: int) -> Array:
        """(blocks, EMBEDDING) bytes."""
        signed = np.reshape(self._read(self._embedding, samples, hop), (-1, EMBEDDING))
        return signed.view(np.uint8) + np.uint8(128)

    def _read(self, tensor: int, samples: Floats, hop: int) -> list[Array]:
        rows = []
        for start in range(0, len(samples) - BLOCK + 1, hop):
            self._interpreter.set_tensor(self._input, samples[start : start + BLOCK].astype(np.float32))
            self._interpreter.invoke()
            rows.append(self._interpreter.get_tensor(tensor))
        return rows
