"""The default detector: a small convolutional network embeds each window, and a linear head scores it."""

import hashlib
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime

from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Kind

KINDS: tuple[Kind, Kind] = ("fall", "cry")
MIN_RADIUS, MAX_RADIUS = 0.2, 0.8
CLEARANCE = 0.95
"""A template reaches this part of the way to the nearest real fall or cry."""


class Head(NamedTuple):
    """`head.npz`."""

    weights: Floats
    """(size, kinds)"""
    biases: Floats
    margins: Floats
    """Taken off each kind's logit, which puts the default threshold at 0.5."""
    fall: Floats
    """A bank of real falls' embeddings, (count, size)."""
    cry: Floats
    other: Floats
    seen: Array
    """Checksums of the files that it learned from, so that it is never scored on them."""

    def logits(self, embeddings: Floats) -> Floats:
        logits: Floats = embeddings @ self.weights + self.biases
        return logits


class Model:
    def __init__(self, folder: Path) -> None:
        try:
            self.embedder = (folder / "embedder.onnx").read_bytes()
            with np.load(folder / "head.npz") as arrays:
                self.head = Head(*(arrays[name] for name in Head._fields))
        except (OSError, KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise HomeharkError(f"{folder} is not a usable sound network: {error}") from error
        self.embed = load_embedder(self.embedder, folder)
        self.id = hashlib.sha256(self.embedder).hexdigest()[:12]

    def score_and_embed(self, vectors: Array) -> tuple[dict[Kind, list[float]], Floats]:
        """A score per kind and window, and each window's embedding at length 1."""
        embeddings = self.embed(vectors)
        scores = 0.5 + 0.5 * np.tanh((self.head.logits(embeddings) - self.head.margins) / 2)
        return dict(zip(KINDS, scores.T.tolist(), strict=True)), _unit(embeddings)

    def template(self, vectors: Array, kind: Kind) -> tuple[Floats, float] | None:
        """A ball around a false alarm that holds no known real one, or None if there is no room for it."""
        scores, embeddings = self.score_and_embed(vectors)
        centre = embeddings[np.argmax(scores[kind])]
        bank = _unit(getattr(self.head, kind).astype(np.float32))
        radius = CLEARANCE * float(np.linalg.norm(bank - centre, axis=1).min())
        return (centre, min(radius, MAX_RADIUS)) if radius >= MIN_RADIUS else None


def load_embedder(onnx: bytes, folder: Path) -> Callable[[Array], Floats]:
    """From one frame's log-mel to (windows, size)."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no narrower base
        raise HomeharkError(f"{folder / 'embedder.onnx'} is not a usable network") from error
    return lambda vectors: session.run(None, {"mel": vectors[None]})[0][0]


def _unit(embeddings: Floats) -> Floats:
    unit: Floats = embeddings / (np.linalg.norm(embeddings, axis=1, keepdims=True) + 1e-9)
    return unit
