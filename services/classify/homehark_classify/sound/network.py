"""The default detector: a small convolutional network embeds each window, and a linear head scores it."""

import hashlib
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homehark_classify.onnx_session import open_session
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Kind

KINDS: tuple[Kind, Kind] = ("fall", "cry")
STRANGE_ENOUGH = {"fall": 1.5, "cry": 0.7}
"""A false alarm's least squared distance from the real ones' mean, as a multiple of their own median."""
CLEARANCE = 0.01
"""A template stops this part of the way from the nearest real one to the false alarm."""
BATCH = 8
"""Frames in one run of the network. More would outgrow the processor's cache."""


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
        return self.score_and_embed_all([vectors])[0]

    def score_and_embed_all(self, frames: Sequence[Array]) -> list[tuple[dict[Kind, list[float]], Floats]]:
        embeddings = self.embed(np.stack(frames))
        scores = 0.5 + 0.5 * np.tanh((self.head.logits(embeddings) - self.head.margins) / 2)
        by_kind = [dict(zip(KINDS, frame, strict=True)) for frame in scores.swapaxes(1, 2).tolist()]
        return list(zip(by_kind, _unit(embeddings), strict=True))

    def template(self, vectors: Array, kind: Kind) -> tuple[Floats, float] | None:
        """The template of a frame that was a false alarm."""
        scores, embeddings = self.score_and_embed(vectors)
        return self.ball_around(embeddings[np.argmax(scores[kind])], kind)

    def ball_around(self, embedding: Floats, kind: Kind) -> tuple[Floats, float] | None:
        """A centre and radius that hold this embedding and no known real one, or None if it is among them.

        A linear discriminant parts the two. It ignores the ways in which real ones differ among themselves
        (room, noise, microphone), so the template still fits when those change. Among embeddings of length 1,
        its half-space is a ball.
        """
        bank = _unit(getattr(self.head, kind).astype(np.float32))
        if len(bank) < 2:
            return None
        mean, spread = bank.mean(0), np.cov(bank.T)
        precision = np.linalg.inv(spread + np.eye(len(spread)) * (spread.trace() / len(spread) + 1e-9))
        direction = precision @ (embedding - mean)
        usual = np.median(((bank - mean) @ precision * (bank - mean)).sum(1))
        if (embedding - mean) @ direction <= STRANGE_ENOUGH[kind] * usual:
            return None
        centre = (direction / np.linalg.norm(direction)).astype(np.float32)
        own, nearest = np.linalg.norm(embedding - centre), np.linalg.norm(bank - centre, axis=1).min()
        return (centre, float(nearest - CLEARANCE * (nearest - own))) if own < nearest else None


def load_embedder(onnx: bytes, folder: Path) -> Callable[[Array], Floats]:
    """From a frame's log-mel, (steps, bands), to (windows, size); or from a stack of them to a stack."""
    session = open_session(onnx, folder / "embedder.onnx")
    step = 1 if session.get_inputs()[0].shape[0] == 1 else BATCH

    def embed(vectors: Array) -> Floats:
        frames = vectors.reshape(-1, *vectors.shape[-2:])
        runs = [session.run(None, {"mel": frames[at : at + step]})[0] for at in range(0, len(frames), step)]
        return np.concatenate(runs).reshape(vectors.shape[:-2] + runs[0].shape[1:])

    return embed


def _unit(embeddings: Floats) -> Floats:
    unit: Floats = embeddings / (np.linalg.norm(embeddings, axis=-1, keepdims=True) + 1e-9)
    return unit
