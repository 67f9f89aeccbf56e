"""The windows of a frame, each of which gets a score."""

from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ, WINDOW_S, WINDOW_STARTS_S


def windows(samples: Floats) -> list[Floats]:
    return [
        samples[int(start_s * RATE_HZ) : int((start_s + WINDOW_S) * RATE_HZ)] for start_s in WINDOW_STARTS_S
    ]
