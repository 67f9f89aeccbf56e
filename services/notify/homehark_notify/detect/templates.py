"""Recognises a sound that the household has marked as a false alarm."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from homehark_shared.arrays import Floats

Key = TypeVar("Key")


def match(embedding: Floats | None, templates: Mapping[Key, tuple[Floats, float]]) -> Key | None:
    """The nearest of the (centre, radius) templates that hold the embedding. All must come from one model."""
    if embedding is None:
        return None
    distances = {key: float(np.linalg.norm(embedding - centre)) for key, (centre, _) in templates.items()}
    holding = [key for key, (_, radius) in templates.items() if distances[key] <= radius]
    return min(holding, key=distances.__getitem__, default=None)
