"""Writing a model with a record of what it was trained on, so that `evaluate` never scores it there."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from homehark_classify.sound.fitted import Part
from homehark_classify.store import Card, write_card
from homehark_shared.arrays import Array
from homehark_shared.errors import HomeharkError
from homehark_training.sound.dataset import Clip


@dataclass(frozen=True)
class Seen(Part):
    digests: Array

    @classmethod
    def of(cls, clips: Iterable[Clip]) -> "Seen":
        return cls(np.unique([_digest(clip) for clip in clips]))

    def strangers(self, clips: Sequence[Clip]) -> list[Clip]:
        """The clips of those groups of which no file was seen, under any name."""
        known = set(self.digests.tolist())
        groups = {clip.group for clip in clips if _digest(clip) in known}
        if not (unseen := [clip for clip in clips if clip.group not in groups]):
            raise HomeharkError(
                "the model was trained on every group of these clips: give others, or use --paper"
            )
        return unseen


def _digest(clip: Clip) -> int:
    try:
        with clip.path.open("rb") as file:
            return int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:6])
    except OSError as error:
        raise HomeharkError(f"{clip.path}: {error.strerror}") from error


def save(folder: Path, parts: Iterable[Part], card: Card) -> None:
    """Without its card, a half-written model is not used."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "card.json").unlink(missing_ok=True)
        for part in parts:
            part.save(folder)
        write_card(folder, card)
    except OSError as error:
        raise HomeharkError(f"{folder}: {error.strerror}") from error
