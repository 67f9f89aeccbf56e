"""Each clip as it might have been recorded elsewhere: at another pitch, in another room, perhaps clipped."""

from dataclasses import dataclass

import numpy as np

from homehark_features.sound.network import HOP, SIZE, extract
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import FRAME_S, RATE_HZ
from homehark_training.sound import rooms, yamnet

STEPS_PER_S = RATE_HZ / HOP
FRAME_STEPS = (int(FRAME_S * RATE_HZ) - SIZE) // HOP + 1
LEVEL_DBFS = -20.0
"""Every take's loudest second."""
_AROUND = np.arange(FRAME_STEPS) - FRAME_STEPS // 2


@dataclass(frozen=True)
class Take:
    mel: Array
    speed: float
    echoes: bool
    taught: Array | None
    """(seconds, yamnet.EMBEDDING): what the teacher makes of this very take."""

    def frame(self, centre_s: float, tempo: float) -> Array:
        """The frame around a time of the original clip, silent where there is no clip."""
        steps = np.rint(centre_s / self.speed * STEPS_PER_S + tempo * _AROUND).astype(int)
        frame = self.mel.take(steps, axis=0, mode="clip")
        frame[(steps < 0) | (steps >= len(self.mel))] = 0
        return frame

    def taught_at(self, centres_s: Floats) -> Floats:
        """The teacher's mean embedding over the window around each time; zero without a teacher."""
        if self.taught is None:
            return np.zeros((len(centres_s), yamnet.EMBEDDING), np.float32)
        seconds = (centres_s[:, None] / self.speed + [-0.5, 0.5]).astype(int)
        taught: Floats = self.taught.take(seconds, axis=0, mode="clip").mean(1, dtype=np.float32)
        return taught


def record(
    samples: Floats,
    count: int,
    speeds: tuple[float, float],
    teacher: yamnet.Yamnet | None,
    rng: np.random.Generator,
) -> list[Take]:
    """The clip as it is, then `count - 1` variations."""

    def take(heard: Floats, speed: float, echoes: bool) -> Take:
        heard = rooms.at_level(heard, LEVEL_DBFS)
        # A last part of under a quarter of a second is not worth a block.
        padded = np.pad(heard, (0, max(yamnet.BLOCK - RATE_HZ // 4 - 1, yamnet.BLOCK - len(heard))))
        return Take(extract(heard), speed, echoes, teacher.embeddings(padded, RATE_HZ) if teacher else None)

    samples = np.pad(samples, (0, SIZE))
    takes = [take(samples, 1.0, False)]
    for _ in range(count - 1):
        heard = rooms.at_speed(samples, np.exp(rng.uniform(*np.log(speeds))))
        speed = len(samples) / len(heard)
        if echoes := rng.random() < 0.55:
            heard = rooms.through(heard, rooms.imagined_response(rng))
        if rng.random() < 0.12:
            ceiling = np.abs(heard).max() * rng.uniform(0.1, 0.6)
            heard = heard.clip(-ceiling, ceiling)
        takes.append(take(heard, speed, echoes))
    return takes
