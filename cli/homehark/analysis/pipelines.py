"""Sends each recording through the pipeline that suits it. A model loads only when one needs it."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from homehark_capture.files.places import Progress, blamed_on
from homehark_capture.files.recordings import Recording
from homehark_shared.config.sources import Units
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.motion import Placement
from homehark_shared.messages.sound import Method
from homehark_training.events import Event

if TYPE_CHECKING:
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

    def events(self, recording: Recording, progress: Progress) -> Iterator[Event]:
        if recording.medium == "sound":
            from homehark_capture.files.sound import read_sound

            yield from self._sound.events(read_sound(recording.place, progress))
            return
        from homehark_capture.files.motion import read_motion

        pipeline = self._motion
        with blamed_on(recording.place):
            yield from pipeline.events(
                read_motion(recording.place, self.units, placement=self.placement, progress=progress)
            )

    @cached_property
    def _sound(self) -> "SoundPipeline":
        from homehark_training.sound.pipeline import SoundPipeline

        return SoundPipeline(self.models, self.methods, dict.fromkeys(self.methods, self.sensitivity))

    @cached_property
    def _motion(self) -> "MotionPipeline":
        from homehark_training.motion.pipeline import MotionPipeline

        if not self.placement:
            log.warning("taking the sensor to be at the waist; --placement says otherwise")
        return MotionPipeline(self.placement or "waist", self.models)
