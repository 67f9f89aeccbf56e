"""All that features and classify make of one `MotionFrame`."""

from msgspec import field

from homehark_shared.messages.actions import ActionScores, ActionVectors
from homehark_shared.messages.activity import ActivityScores, ActivityVectors
from homehark_shared.messages.envelope import Message, Stamp
from homehark_shared.messages.motion import Placement


class Worn(Message, kw_only=True):
    stamp: Stamp
    placement: Placement
    faults: list[str] = field(default_factory=list)
    """What failed on this frame, so that the failure does not pass for calm."""


class WearerVectors(Worn):
    activity: ActivityVectors | None = None
    actions: ActionVectors | None = None


class WearerScores(Worn):
    activity: ActivityScores | None = None
    actions: ActionScores | None = None
