"""Droghini's three sets, clean and noisy, made of the nearest sounds at hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from rich.progress import track

from homehark_features.sound.droghini import cepstra
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_training.papers.excerpts import at_most, deal, exactly
from homehark_training.sound.credits import CREDITS
from homehark_training.sound.dataset import Clip, require, split
from homehark_training.sound.rooms import noise

EVENT_S = 2.0
ROOM_TONE_DBFS = -60
INTERFERENCE_DB = -10
TRAINING, TEMPLATES, TESTED = 947, 470, 132
IMPACTS = {
    "book",
    "cupboard",
    "cupboards",
    "drawer",
    "plates",
    "cutlery",
    "door",
    "doorknock",
    "glassbreaking",
}
ACTIVITY = {"speech", "walk", "footsteps", "music", "blues", "jazz", "electronic"}


@dataclass(frozen=True)
class Events:
    cepstra: Floats
    """(events, frames, 39)"""
    labels: Array
    """`fall`, `object` or `other`."""
    folds: Array
    """-1 for the events that templates are drawn from."""


def prepare(clips: Sequence[Clip], seed: int) -> tuple[Floats, dict[str, Events]]:
    """The cepstra of ordinary sound to train on, and each condition's events, from other groups."""
    clips = [replace(clip, label=role(clip), set="") for clip in clips]
    require(clips, ["fall", "object", "other"], 16)
    falls, objects, others = (
        [clip for clip in clips if clip.label == label] for label in ("fall", "object", "other")
    )
    objects_known, objects_tested = deal(objects, 2, seed)
    others_known, others_tested, *others_trained = deal(others, 4, seed)
    training = at_most(TRAINING, [clip for part in others_trained for clip in part], seed)
    known = at_most(TEMPLATES, objects_known, seed) + at_most(TEMPLATES, others_known, seed)
    count = min(TESTED, len(falls), len(objects_tested), len(others_tested))
    tested = [at_most(count, part, seed) for part in (falls, objects_tested, others_tested)]
    folds = min(4, *(len({clip.group for clip in part}) for part in tested))
    if folds < 2:
        raise HomeharkError("too few groups: the protocol needs 2 of fall, 4 of object and 8 of other")

    rng = np.random.default_rng(seed)
    chosen = known + [clip for part in tested for clip in part]
    labels = np.array([clip.label for clip in chosen])
    fold_of = np.array([-1] * len(known) + [fold for part in tested for fold in split(part, folds, seed)])
    sounds = [_heard(clip, rng) for clip in track(chosen + training, "Reading", transient=True)]
    noisy = sounds[: len(chosen)]
    for index in np.flatnonzero(labels != "other"):
        interferer = rng.choice(np.flatnonzero((labels == "other") & (fold_of == fold_of[index])))
        gain = 10 ** (INTERFERENCE_DB / 20) * sounds[index].std() / sounds[interferer].std()
        noisy[index] = sounds[index] + gain * sounds[interferer]
    return _cepstra(sounds[len(chosen) :]), {
        "clean": Events(_cepstra(sounds[: len(chosen)]), labels, fold_of),
        "noisy": Events(_cepstra(noisy), labels, fold_of),
    }


def members(events: Events, number: int) -> Array:
    """A mask of a set's tested events: falls, with ordinary sound (1), objects (2) or half of each (3)."""
    half = np.arange(len(events.labels)) % 2 == 0
    rival = {1: "other", 2: "object", 3: np.where(half, "other", "object")}[number]
    mask: Array = (events.folds >= 0) & ((events.labels == "fall") | (events.labels == rival))
    return mask


def role(clip: Clip) -> str:
    """The corpus has no dropped objects as such, so knocks and clatter stand in."""
    if clip.set == "sisfall_video":
        return "unused"
    if clip.label != "other" or clip.set not in CREDITS:
        return clip.label
    if clip.detail in IMPACTS:
        return "object"
    return "other" if clip.detail in ACTIVITY or clip.set == "speechocean762" else "unused"


def _heard(clip: Clip, rng: np.random.Generator) -> Floats:
    event = exactly(clip.read(), EVENT_S)
    return event + noise(len(event), ROOM_TONE_DBFS, rng)


def _cepstra(sounds: list[Floats]) -> Floats:
    return np.stack([cepstra(sound) for sound in sounds])
