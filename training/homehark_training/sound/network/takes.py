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
_AROUND = np.arange(FRAME_STEPS) - FRAME_STEPS // 2


@dataclass(frozen=True)
class Take:
    mel: Array
    speed: float

    def frame(self, centre_s: float, tempo: float) -> Array:
        """The frame around a time of the original clip, silent where there is no clip."""
        steps = np.rint(centre_s / self.speed * STEPS_PER_S + tempo * _AROUND).astype(int)
        frame = self.mel.take(steps, axis=0, mode="clip")
        frame[(steps < 0) | (steps >= len(self.mel))] = 0
        return frame


def record(samples: Floats, count: int, speeds: tuple[float, float], rng: np.random.Generator) -> list[Take]:
    """The clip as it is, then `count - 1` variations."""
    samples = np.pad(samples, (0, SIZE))
    takes = [Take(extract(rooms.at_level(samples, LEVEL_DBFS)), 1.0)]
    for _ in range(count - 1):
        heard = rooms.at_speed(samples, np.exp(rng.uniform(*np.log(speeds))))
        speed = len(samples) / len(heard)
        if rng.random() < 0.6:
            heard = rooms.through(heard, rooms.imagined_response(rng))
        if rng.random() < 0.12:
            ceiling = np.abs(heard).max() * rng.uniform(0.1, 0.6)
            heard = heard.clip(-ceiling, ceiling)
        takes.append(Take(extract(rooms.at_level(heard, LEVEL_DBFS)), speed))
    return takes
