"""Sends each recording through the pipeline that suits it. A model loads only when one needs it."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from homehark_capture.files.motion import read_motion
from homehark_capture.files.places import Place, Progress, blamed_on
from homehark_capture.files.recordings import Recording, find_recordings
from homehark_shared.config.sources import Units
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.activity import PLACEMENTS
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.motion import Placement, Samples
from homehark_shared.messages.sound import Method
from homehark_training.events import Event

if TYPE_CHECKING:
    from homehark_training.actions.pipeline import ActionPipeline
    from homehark_training.motion.pipeline import MotionPipeline
    from homehark_training.sound.pipeline import SoundPipeline

log = logging.getLogger("homehark.analyze")


@dataclass
class Pipelines:
    models: Path
    methods: dict[Kind, Method]
    sensitivity: float
    placement: Placement | None
    units: Units
    wearer: str
    angles: Path | None
    _motions: dict[Placement, "MotionPipeline"] = field(default_factory=dict)
    _bodies: dict[Path, dict[Placement, Path]] = field(default_factory=dict)

    def find(self, paths: list[Path]) -> list[Recording | HomeharkError]:
        """The files of a body recording count as one recording, their folder."""
        found: dict[object, Recording | HomeharkError] = {}
        for path in paths:
            for one in find_recordings(path):
                if isinstance(one, Recording) and one.medium == "motion" and one.path != path:
                    try:
                        if one.path in self._body(one.path.parent).values():
                            one = Recording(one.path.parent, "motion")
                    except HomeharkError as error:
                        one = error
                found.setdefault((one.name, one.medium) if isinstance(one, Recording) else str(one), one)
        if self.angles and sum(map(bool, self._bodies.values())) != 1:
            raise HomeharkError("--angles needs exactly one folder of files such as thigh.csv and shank.csv")
        if self.angles and self.angles.resolve() in {
            file.resolve() for body in self._bodies.values() for file in body.values()
        }:
            raise HomeharkError(f"--angles would overwrite the recording {self.angles}")
        return list(found.values())

    def events(self, recording: Recording, progress: Progress) -> Iterator[Event]:
        place = recording.place
        if recording.medium == "sound":
            from homehark_capture.files.sound import read_sound

            yield from self._sound.events(read_sound(place, progress))
        elif isinstance(place, Path) and (body := self._bodies.get(place)):
            first = next(iter(body))
            readers = {
                at: self._read(file, at, progress if at == first else None) for at, file in body.items()
            }
            with blamed_on(place):
                yield from self._actions(list(body)).events(readers, self.angles)
        elif (placement := self._placement(recording)) == "wrist":
            motion, actions = self._motion(placement), self._actions(["wrist"])
            with blamed_on(place):
                yield from motion.events(self._read(place, "wrist", lambda share: progress(share / 2)))
                again = self._read(place, "wrist", lambda share: progress(0.5 + share / 2))
                yield from actions.events({"wrist": again})
        else:
            motion = self._motion(placement)
            with blamed_on(place):
                yield from motion.events(self._read(place, placement, progress))

    def _placement(self, recording: Recording) -> Placement:
        """The option, or else the one that the recording's name gives, or else the waist."""
        if self.placement:
            return self.placement
        words = re.findall("[a-z]+", recording.place.name.lower())
        named = [placement for placement in PLACEMENTS if placement in words]
        placement = named[0] if len(named) == 1 else "waist"
        if placement not in self._motions:
            log.warning(
                "taking %r and any like it to be from the %s; --placement says otherwise",
                recording.place.name,
                placement,
            )
        return placement

    def _body(self, folder: Path) -> dict[Placement, Path]:
        """A lone `back.csv` may as well be a fall on the back, so it takes two sensors, or --angles."""
        from homehark_training.actions.recordings import body_files

        if folder not in self._bodies:
            files = body_files(folder) if self.angles or not self.placement else {}
            self._bodies[folder] = files if len(files) > 1 or self.angles else {}
        return self._bodies[folder]

    def _read(
        self, place: Place, placement: Placement | None, progress: Progress | None
    ) -> Iterator[Samples]:
        return read_motion(place, self.units, placement=placement, progress=progress)

    def _actions(self, placements: list[Placement]) -> "ActionPipeline":
        from homehark_training.actions.pipeline import ActionPipeline

        return ActionPipeline(placements, self.models, self.wearer)

    @cached_property
    def _sound(self) -> "SoundPipeline":
        from homehark_training.sound.pipeline import SoundPipeline

        return SoundPipeline(self.models, self.methods, dict.fromkeys(self.methods, self.sensitivity))

    def _motion(self, placement: Placement) -> "MotionPipeline":
        from homehark_training.motion.pipeline import MotionPipeline

        if placement not in self._motions:
            self._motions[placement] = MotionPipeline(placement, self.models)
        return self._motions[placement]
