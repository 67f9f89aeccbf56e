"""What each tower is taught on. A field without a unit is the share of frames that get a treatment."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Course:
    labels: Mapping[str, float]
    least_urgency: float
    """Of a spot that never fools the network, against 0.9 at most. Near 0, hard spots are learnt by heart."""
    fall_speeds: float
    """How far a fall's speed may be from its own, as a logarithm."""
    colour_db: float
    """How far sounds other than falls are recoloured."""
    backed: Mapping[str, float]
    """Sounds over a second one, by label."""
    behind_db: tuple[float, float] = (-22, -6)
    echoing_falls: float = 0
    """Falls played into a second room, on top of the one that they were recorded in."""
    faded: float = 0
    """Silence around the loudest thump, since every recorded fall has a background and a home may not."""
    boomy: float = 0
    """Sounds other than falls with their bass raised, so that bass alone does not make a fall."""
    noisy: float = 0
    bass_cut: float = 0
    automatic_gain: float = 0


EVERYTHING = Course(
    labels={"fall": 0.09, "cry": 0.27, "other": 0.64},
    least_urgency=0.012,
    fall_speeds=0.2,
    colour_db=2.5,
    backed={"fall": 0.25, "cry": 0.6, "other": 0.3},
    behind_db=(-14, -1),
    echoing_falls=0.15,
    boomy=0.1,
    noisy=0.3,
    bass_cut=0.25,
    automatic_gain=0.15,
)
CLEAR_FALL = Course(
    labels={"fall": 0.25, "other": 0.75},
    least_urgency=0.04,
    fall_speeds=0.11,
    colour_db=0.9,
    backed={"fall": 0, "other": 0},
)
"""Falls as a good microphone hears them. This parts them best from other thumps, but knows no other fall."""
ANY_FALL = Course(
    labels={"fall": 0.25, "other": 0.75},
    least_urgency=0.02,
    fall_speeds=0.2,
    colour_db=2.5,
    backed={"fall": 0.25, "other": 0.3},
    echoing_falls=0.15,
    faded=0.25,
    boomy=0.4,
    noisy=0.05,
    bass_cut=0.3,
    automatic_gain=0.2,
)
