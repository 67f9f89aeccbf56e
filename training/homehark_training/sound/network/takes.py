"""Each clip as it might have been recorded elsewhere: at another pitch, in another room, perhaps clipped."""

from dataclasses import dataclass

import numpy as np

from homehark_features.sound.network import HOP, SIZE, extract
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import FRAME_S, RATE_HZ
from homehark_training.sound import rooms

STEPS_PER_S = RATE_HZ / HOP
FRAME_STEPS = (int(FRAME_S * RATE_HZ) - SIZE) // HOP + 1
LEVEL_DBFS = -20.0
"""Every take's loudest second."""
SPEEDS = {"cry": (0.84, 1.2), "unverified": (0.84, 1.2), "fall": (0.72, 1.4)}
OTHER_SPEEDS = (0.76, 1.35)


@dataclass(frozen=True)
class Take:
    mel: Array
    speed: float

    def frame(self, centre_s: float) -> Array:
        """The frame around a time of the original clip, silent where there is no clip."""
        start = round(centre_s / self.speed * STEPS_PER_S) - FRAME_STEPS // 2
        part = self.mel[max(start, 0) : max(start + FRAME_STEPS, 0)]
        frame = np.zeros((FRAME_STEPS, self.mel.shape[1]), np.uint8)
        frame[max(-start, 0) :][: len(part)] = part
        return frame


def record(samples: Floats, label: str, count: int, rng: np.random.Generator) -> list[Take]:
    """The clip as it is, then `count - 1` variations."""
    samples = np.pad(samples, (0, SIZE))
    takes = [Take(extract(rooms.at_level(samples, LEVEL_DBFS)), 1.0)]
    for _ in range(count - 1):
        heard = rooms.at_speed(samples, np.exp(rng.uniform(*np.log(SPEEDS.get(label, OTHER_SPEEDS)))))
        speed = len(samples) / len(heard)
        if rng.random() < 0.75:
            heard = rooms.through(heard, rooms.imagined_response(rng))
        if rng.random() < 0.15:
            ceiling = np.abs(heard).max() * rng.uniform(0.1, 0.6)
            heard = heard.clip(-ceiling, ceiling)
        takes.append(Take(extract(rooms.at_level(heard, LEVEL_DBFS)), speed))
    return takes
