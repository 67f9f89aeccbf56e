"""Cries labelled with a reason, in groups that a model can be tested across."""

import re
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path

from homehark_shared.errors import HomeharkError
from homehark_training.papers.excerpts import at_most
from homehark_training.papers.trial import NOT_CRYING
from homehark_training.sound.dataset import Clip, find_clips

NAMES = {
    "hunger": ("hunger", "hungry"),
    "sleepiness": ("sleepiness", "sleepy", "tired"),
    "pain": ("pain", "belly pain"),
    NOT_CRYING: (NOT_CRYING, "non crying", "other"),
}
MOST_PER_LABEL = 400
"""An SVC's cost grows with the square of its clips, and the permutation test fits a thousand of them."""
FEWEST_GROUPS = 3


def find_cries(data: Path, seed: int) -> list[Clip]:
    """The clips of the paper's four classes. A clip labelled `cry` may give its reason as its detail."""
    found = find_clips(data)
    cries = []
    for label, names in NAMES.items():
        clips = at_most(MOST_PER_LABEL, [clip for clip in found if _reason(clip) in names], seed)
        cries += [replace(clip, label=label, group=_group(clip)) for clip in clips]
    groups = Counter(
        label for label, _ in {(clip.label, clip.group) for clip in cries} if label != NOT_CRYING
    )
    if len(groups) < 2:
        labels = ", ".join(sorted({clip.label for clip in found}))
        raise HomeharkError(
            f"{data}: needs cries of at least two of hunger, sleepiness and pain; found {labels}"
        )
    if sorted(groups.values())[-2] < FEWEST_GROUPS:
        counts = ", ".join(f"{label} from {count}" for label, count in sorted(groups.items()))
        raise HomeharkError(
            f"{data}: too few days to test on: two reasons each need cries from {FEWEST_GROUPS} days "
            f"(or babies); found {counts}. Give the day as a folder (hunger/2025-03-01/a.wav), "
            "in the file's name, or in a manifest's group column"
        )
    return cries


def _reason(clip: Clip) -> str:
    return re.sub(r"[-_ ]+", " ", (clip.detail if clip.label == "cry" else clip.label).lower())


def _group(clip: Clip) -> str:
    """The group that the user gave, or else the day.

    One day's cries share a mood, a place and often an episode, so they cannot test each other.
    """
    if Path(clip.group.replace("\\", "/")).name != clip.path.name:
        return clip.group
    if day := re.search(r"(?<!\d)(20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-3]\d)", clip.path.name):
        return "-".join(day.groups())
    return date.fromtimestamp(clip.path.stat().st_mtime).isoformat()
