"""Labelled stretches of one action: recorded in a home, or given as files."""

from dataclasses import dataclass
from pathlib import Path

from homehark_capture.files.motion import TABLE_SUFFIXES, read_motion
from homehark_capture.files.places import blamed_on
from homehark_shared.errors import HomeharkError
from homehark_shared.examples import clean_label, read_example
from homehark_shared.messages.actions import STEP_S, WINDOW_STEPS, Step
from homehark_shared.messages.motion import Placement
from homehark_training.actions.pipeline import describe
from homehark_training.actions.recordings import body_files

STANDING_STEPS = 3


@dataclass(frozen=True, eq=False)
class Take:
    person: str
    label: str
    steps: list[Step]
    settling: int = WINDOW_STEPS - 1
    """How many steps at the start have less than a whole window behind them."""

    @property
    def windows(self) -> list[Step]:
        return self.steps[self.settling :] or self.steps[-1:]

    @property
    def instances(self) -> list[Step]:
        """Windows that share no sample."""
        return self.windows[::WINDOW_STEPS]


def read_takes(folder: Path) -> list[Take]:
    """The recorded examples in a folder, and the motion files in its subfolders, each named for an action."""
    if not folder.is_dir():
        raise HomeharkError(f"{folder} is not a folder")
    takes = [_recorded(path) for path in sorted(folder.glob("*.jsonl"))]
    for action in _visible(folder):
        if action.is_dir():
            takes += [_from_files(action.name, place, files) for place, files in _recordings(action)]
    if not any(take.steps for take in takes):
        raise HomeharkError(
            f"{folder} holds no examples: name one wearer's folder, such as homehark-data/examples/ann, "
            "or a folder with a subfolder of motion files for each action"
        )
    return [take for take in takes if take.steps]


def _recorded(path: Path) -> Take:
    label, windows = read_example(path)
    steps = [
        Step(end_s=number * STEP_S, missing=[], features=features, angles_deg={}, movements={})
        for number, features in enumerate(windows)
    ]
    return Take("", label, steps, settling=0)


def _recordings(action: Path) -> list[tuple[Path, dict[Placement, Path]]]:
    """A file that is not named for a placement comes from a watch."""
    places = [
        place
        for place in _visible(action)
        if place.is_dir() or place.suffix.lower() in (*TABLE_SUFFIXES, ".zip")
    ]
    body = body_files(action)
    others = [
        (place, body_files(place) or {"wrist": place}) for place in places if place not in body.values()
    ]
    return [(action, body), *others] if body else others


def _from_files(name: str, place: Path, files: dict[Placement, Path]) -> Take:
    with blamed_on(place):
        batches = {placement: read_motion(path, placement=placement) for placement, path in files.items()}
        steps = [step for vectors in describe(batches) for step in vectors.steps]
    # Someone who stood still to calibrate was not yet doing the action.
    stood = any(group.endswith(".posture") for step in steps[:STANDING_STEPS] for group in step.features)
    return Take("", clean_label(name), steps[STANDING_STEPS * stood :] or steps)


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
