"""Motion on its way from a body-worn sensor to scores."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.envelope import Message, Stamp

Placement = Literal["waist", "chest", "pocket", "wrist", "back", "upper_arm", "forearm", "thigh", "shank"]


class Samples(Struct, frozen=True, kw_only=True, eq=False):
    """A batch from one sensor, in the device's own axes."""

    time_s: Floats
    """(n,), float64."""
    acc: Floats
    """(n, 3) in m/s², gravity included."""
    gyro: Floats | None = None
    """(n, 3) in rad/s."""
    mag: Floats | None = None
    """(n, 3) in any one unit."""

    @staticmethod
    def joined(batches: Sequence["Samples"]) -> "Samples":
        """One after another, with only the quantities that all of them have."""

        def optional(parts: list[Floats | None]) -> Floats | None:
            present = [part for part in parts if part is not None]
            return np.concatenate(present) if len(present) == len(parts) else None

        return Samples(
            time_s=np.concatenate([batch.time_s for batch in batches]),
            acc=np.concatenate([batch.acc for batch in batches]),
            gyro=optional([batch.gyro for batch in batches]),
            mag=optional([batch.mag for batch in batches]),
        )

    def rows(self, which: slice | Array) -> "Samples":
        gyro, mag = (None if values is None else values[which] for values in (self.gyro, self.mag))
        return Samples(time_s=self.time_s[which], acc=self.acc[which], gyro=gyro, mag=mag)


class MotionFrame(Message):
    """One sensor's batch, in order and on the capture node's clock. The stamp's source is the wearer."""

    stamp: Stamp
    placement: Placement
    samples: Samples | None
    """None when the sensor has gone quiet: a fall that broke it must be judged on what came before."""


class MotionClip(Message):
    """Answers a `ClipRequest` for a wearer."""

    id: str
    sensors: dict[Placement, Samples]
