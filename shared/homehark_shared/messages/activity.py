"""What a wearer's motion becomes on its way to an activity and a fall. Times are on the samples' clock."""

from homehark_shared.arrays import Floats
from homehark_shared.messages.envelope import Message
from homehark_shared.messages.motion import Placement

ACTIVITIES = (
    "lying",
    "sitting",
    "standing",
    "walking",
    "running",
    "jumping",
    "falling",
    "getting_up",
    "getting_down",
)
PLACEMENTS: tuple[Placement, ...] = ("waist", "chest", "pocket", "wrist")
"""Where a sensor can tell activities and falls."""
STEP_S = 0.25


class ActivityVectors(Message):
    """Zero or more steps, and the impacts whose aftermath has now been seen."""

    time_s: Floats
    """(n,) the moment that each step describes."""
    features: Floats
    """(n, features)."""
    movement: Floats
    """(n,) RMS of the acceleration about its mean over the last second or so, in m/s²."""
    impact_s: Floats
    """(m,)."""
    impacts: Floats
    """(m, impact features)."""


class ActivityScores(Message):
    """The network's belief at each step, and how much each impact looks like a fall."""

    time_s: Floats
    """(n,)."""
    belief: Floats
    """(n, 9) probabilities in the order of `ACTIVITIES`."""
    movement: Floats
    """(n,) as in `ActivityVectors`."""
    impact_s: Floats
    """(m,)."""
    fall: Floats
    """(m,) from 0 to 1, scaled so that 0.5 is the model's threshold."""
