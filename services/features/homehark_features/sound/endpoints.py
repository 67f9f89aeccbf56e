"""Which frames of a recording hold sound, and which of those hold crying."""

import numpy as np

from homehark_shared.arrays import Array, Floats

SOUNDING = 0.1
"""Of the loudest frame's intensity."""
SURE, UNSURE = 0.25, 0.04
"""Of the loudest frame's energy: 6 and 14 dB under it."""
UNSURE_CROSSINGS = 0.1
"""Per sample: a 400 Hz tone at 8 kHz, about the pitch of a cry."""
SHORTEST_FRAMES = 5
"""About 0.1 s. Shorter bursts are clicks and knocks."""


def zero_crossings(frames: Floats) -> Array:
    """(frames, size) to the changes of sign in each."""
    negative = frames < 0
    crossings: Array = np.count_nonzero(negative[:, 1:] != negative[:, :-1], axis=1)
    return crossings


def sounding(intensity: Floats) -> Array:
    """Endpoint detection: a mask over frames, from the sum of each one's magnitudes."""
    mask: Array = intensity > SOUNDING * intensity.max()
    return mask


def crying(intensity: Floats, energy: Floats, crossing_rate: Floats) -> Array:
    """The double threshold: a mask over frames, each of which is silent, uncertain or voiced.

    A run of frames that are not silent is kept if it is long enough and one of them is voiced.
    """
    voiced = energy > SURE * energy.max()
    uncertain = (energy > UNSURE * energy.max()) | (crossing_rate > UNSURE_CROSSINGS)
    candidate = sounding(intensity) & (voiced | uncertain)
    run = np.cumsum(~candidate)
    kept = (np.bincount(run, candidate) >= SHORTEST_FRAMES) & (np.bincount(run, candidate & voiced) > 0)
    mask: Array = candidate & kept[run]
    return mask
