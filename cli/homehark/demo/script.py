"""What happens in the simulated home, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from homehark.demo import signals
from homehark_capture.files.sound import read_sound
from homehark_capture.simulated_wearer import FALL_IMPACT_S, simulate
from homehark_shared.arrays import Floats, Pcm, to_pcm
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples
from homehark_shared.messages.sound import RATE_HZ

TIMERS: dict[str, Any] = {
    "falls": {"confirmed_wait_s": 5, "wearable_wait_s": 5, "sound_wait_s": 5},
    "cries": {"quiet_s": 6},
    "watchdog": {"notice_after_s": 86400},
}
"""Shortened, so that a whole incident fits in the show."""
PAUSE_S = 16
"""After each played file, for its incident to run its course."""
MAX_PLAY_S = 3600


@dataclass(frozen=True)
class Script:
    about: str
    seconds: float
    household: dict[str, Any]
    """The rooms and wearers, as in a config."""
    cues: list[tuple[float, str]]
    sound: dict[str, Pcm]
    """By room id."""
    motion: dict[str, Samples] = field(default_factory=dict)
    """By wearer id, at the waist."""


def simulated() -> Script:
    rng, seconds = np.random.default_rng(0), 42
    cry, thud = signals.cry(8, rng), signals.fall(rng)
    return Script(
        about="Every signal here is synthesised; the services and models are the real ones. "
        "`homehark demo --play FILE` plays a real recording.",
        seconds=seconds,
        household={
            "rooms": [_room("Demo nursery", "cry"), _room("Demo kitchen", "fall, cry")],
            "wearers": [{"name": "Demo wearer", "sensors": [{"placement": "waist"}]}],
        },
        cues=[
            (4, "A baby cries in the nursery, and is heard faintly in the kitchen."),
            (23, "The wearer falls in the kitchen, and does not get up."),
        ],
        sound={
            "demo_nursery": _track(seconds, [(4, cry)], rng),
            "demo_kitchen": _track(seconds, [(4, cry / 6), (23, thud)], rng),
        },
        motion={"demo_wearer": simulate([("standing", 4), ("walking", 19 - FALL_IMPACT_S), ("falling", 20)])},
    )


def played(files: Sequence[Path]) -> Script:
    sounds, cues, at_s = [], [], 4.0
    for file in files:
        chunks = []
        cues.append((at_s, f"Playing {file.name}."))
        for chunk in read_sound(file):
            chunks.append(chunk / np.float32(32768))
            if at_s + sum(map(len, chunks)) / RATE_HZ > MAX_PLAY_S:
                raise HomeharkError("the demo plays at most an hour; `homehark analyze` takes any length")
        sounds.append((at_s, np.concatenate(chunks)))
        at_s += len(sounds[-1][1]) / RATE_HZ + PAUSE_S
    return Script(
        about="Your files play in real time in a simulated room, through the real services and models.",
        seconds=at_s,
        household={"rooms": [_room("Demo room", "fall, cry")]},
        cues=cues,
        sound={"demo_room": _track(at_s, sounds, np.random.default_rng(0))},
    )


def _room(name: str, listen_for: str) -> dict[str, str]:
    return {"name": name, "source": "mqtt", "listen_for": listen_for}


def _track(seconds: float, sounds: Sequence[tuple[float, Floats]], rng: np.random.Generator) -> Pcm:
    track = np.resize(signals.room_tone(10 * RATE_HZ, rng).astype(np.float32), round(seconds * RATE_HZ))
    for at_s, sound in sounds:
        track[round(at_s * RATE_HZ) :][: len(sound)] += sound
    return to_pcm(track)
