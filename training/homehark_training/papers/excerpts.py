"""Choosing clips, and the part of each that a whole-clip method looks at."""

from collections.abc import Sequence

import numpy as np

from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.dataset import Clip, split


def loudest(samples: Floats, seconds: float) -> Floats:
    """The stretch with the most energy, or all of a shorter clip."""
    span = min(round(seconds * RATE_HZ), len(samples))
    energy = np.concatenate([[0], np.cumsum(np.square(samples), dtype=np.float64)])
    start = int((energy[span:] - energy[:-span]).argmax())
    return samples[start : start + span].copy()


def exactly(samples: Floats, seconds: float) -> Floats:
    """The loudest stretch, with a shorter clip mirrored to fill it: silence would mark the clip out."""
    excerpt = loudest(samples, seconds)
    return np.pad(excerpt, (0, round(seconds * RATE_HZ) - len(excerpt)), "symmetric")


def at_most(count: int, clips: Sequence[Clip], seed: int) -> list[Clip]:
    """A seeded sample, in the clips' own order."""
    return [clips[index] for index in sorted(np.random.default_rng(seed).permutation(len(clips))[:count])]


def deal(clips: Sequence[Clip], parts: int, seed: int) -> list[list[Clip]]:
    """Groups stay whole."""
    dealt = list(zip(clips, split(clips, parts, seed), strict=True))
    return [[clip for clip, fold in dealt if fold == part] for part in range(parts)]
