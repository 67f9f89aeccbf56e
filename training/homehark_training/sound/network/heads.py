"""The linear head and its banks of embeddings: making, refitting and saving them. None of it needs torch."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy import optimize, special

from homehark_classify.sound.network import KINDS, Head, Model
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_training.sound.dataset import Clip
from homehark_training.sound.network.lessons import Lessons

BANK_FRAMES = 10_000
BANK_SIZE = 1500
REFIT_FRAMES = 3000
STIFFNESS = 0.02
"""How strongly a refitted head is held to the one that it starts from."""


def checksums(clips: Iterable[Clip]) -> Array:
    sums = [(zlib.crc32(data) << 32) + len(data) for data in (clip.path.read_bytes() for clip in clips)]
    return np.array(sums, np.uint64)


def new_head(
    weights: Floats, biases: Floats, embed: Callable[[Array], Floats], lessons: Lessons, clips: Sequence[Clip]
) -> Head:
    """A trained layer with its banks, and no margins yet."""
    embeddings, truth, trust = _examples(embed, lessons, BANK_FRAMES)
    found = (truth * trust > 0) & (embeddings @ weights + biases > 0)
    fall, cry, other = (
        embeddings[members][:BANK_SIZE].astype(np.float16) for members in (*found.T, ~truth.any(1))
    )
    return Head(weights, biases, np.zeros(len(KINDS), np.float32), fall, cry, other, checksums(clips))


def refit(base: Model, lessons: Lessons, clips: Sequence[Clip]) -> Head:
    """Learn a household's clips while answering as before on the banks, so that nothing is forgotten."""
    head = base.head
    embeddings, truth, trust = _examples(base.embed, lessons, REFIT_FRAMES)
    banks = np.concatenate([head.fall, head.cry, head.other]).astype(np.float32)
    inputs = np.pad(np.concatenate([embeddings, banks]), ((0, 0), (0, 1)), constant_values=1)
    targets = np.concatenate([truth, special.expit(head.logits(banks))])
    weights = np.concatenate([trust / len(trust), np.full((len(banks), len(KINDS)), 3 / len(banks))])
    start = np.vstack([head.weights, head.biases])

    def loss(change: Floats) -> tuple[float, Floats]:
        logits = inputs @ (start + change.reshape(start.shape))
        value = (weights * (np.logaddexp(0, logits) - targets * logits)).sum()
        gradient = inputs.T @ (weights * (special.expit(logits) - targets))
        return value + STIFFNESS / 2 * change @ change, gradient.ravel() + STIFFNESS * change

    change = optimize.minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B").x
    fitted = (start + change.reshape(start.shape)).astype(np.float32)
    return head._replace(weights=fitted[:-1], biases=fitted[-1], seen=np.union1d(head.seen, checksums(clips)))


def save(folder: Path, embedder: bytes, head: Head) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "card.json").unlink(missing_ok=True)
        (folder / "embedder.onnx").write_bytes(embedder)
        np.savez_compressed(folder / "head.npz", **head._asdict())
    except OSError as error:
        raise HomeharkError(f"{folder}: {error.strerror}") from error


def _examples(
    embed: Callable[[Array], Floats], lessons: Lessons, frames: int
) -> tuple[Floats, Floats, Floats]:
    """Each window's embedding, truth and trust."""
    embeddings, truth, trust = [], [], []
    for _ in range(frames // 100):
        lesson = lessons.draw(100)
        embeddings += [embed(mel) for mel in lesson.mel]
        truth += list(lesson.truth)
        trust += list(lesson.trust)
    return np.concatenate(embeddings), np.concatenate(truth), np.concatenate(trust)
