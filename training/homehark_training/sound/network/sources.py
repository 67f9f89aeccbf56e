"""A clip made ready for lessons: its takes, and which of its moments matter."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from homehark_features.sound.network import SIZE, mel_power
from homehark_shared.arrays import Floats
from homehark_training.sound import rooms, yamnet
from homehark_training.sound.dataset import Clip
from homehark_training.sound.network.takes import LEVEL_DBFS, STEPS_PER_S, Take, record

TICK_S = 0.5
"""Windows are labelled this far apart; tick 0 is centred on a clip's first sample."""
TAKES = {
    "fall": (36, (0.85, 1.2)),
    "cry": (16, (0.87, 1.16)),
    "unverified": (1, (1.0, 1.0)),
    "other": (5, (0.7, 1.3)),
    "voiced": (12, (0.6, 1.7)),
}
"""How many takes of a clip, between which speeds. Voices at strange pitches stand in for unheard animals."""


@dataclass(frozen=True, kw_only=True)
class Source:
    clip: Clip
    label: str
    """`fall`, `cry`, `other`, or `unverified` where the teacher is not sure either."""
    takes: list[Take]
    impact_s: float
    audible: Floats
    """(ticks,): near 1 where the window holds the clip's loud parts."""
    crying: Floats
    """(ticks,): how far each window of a cry can be trusted to hold crying."""
    broadcast: Floats
    """(ticks,): 1 where the teacher hears speech or music, as from a TV."""


def prepare(clip: Clip, teacher: yamnet.Yamnet | None, rng: np.random.Generator) -> Source:
    samples = clip.read()
    label = clip.label if clip.label in ("fall", "cry", "unverified") else "other"
    power = mel_power(rooms.at_level(np.pad(samples, (0, SIZE)), LEVEL_DBFS)) + 1e-9
    tick = int(TICK_S * STEPS_PER_S)
    loudness = maximum_filter1d(uniform_filter1d(power.sum(1).astype(float), 8), 3 * tick)[::tick]
    audible = (loudness / loudness.max()).clip(0) ** 0.2
    heard = np.zeros((len(loudness), yamnet.CLASSES))
    if teacher:
        scores = teacher.scores(np.pad(rooms.at_level(samples, -22), yamnet.BLOCK // 2), hop=8000)
        heard[: len(scores)] = scores[: len(heard)]
        label = _verdict(scores) if label == "unverified" else label
    voiced = label == "other" and heard[:, yamnet.VOICED].max() > 0.4 and heard[:, yamnet.SPEECH].mean() < 0.8
    heard = maximum_filter1d(heard, 3, axis=0)
    crying = heard[:, yamnet.CRYING : yamnet.WHIMPER + 1].max(1) > 0.1
    # A body lands with more bass than the talk and clatter around it.
    impact = uniform_filter1d(power[:, :8].sum(1) + 0.1 * power.sum(1), 5).argmax()
    return Source(
        clip=clip,
        label=label,
        takes=record(
            samples, *TAKES["voiced" if voiced else label], None if label == "fall" else teacher, rng
        ),
        impact_s=impact / STEPS_PER_S,
        audible=audible,
        crying=np.maximum(crying, 0.3 * (audible > 0.6) * (clip.label == "cry")),
        broadcast=(heard[:, [yamnet.SPEECH, yamnet.MUSIC]].max(1) > 0.5).astype(np.float32),
    )


def _verdict(scores: Floats) -> str:
    """The teacher's label for a clip that nobody checked."""
    if np.sort(scores[:, yamnet.BABY_CRY])[-3:].mean() > 0.25:
        return "cry"
    return "other" if scores[:, yamnet.CRYING : yamnet.WHIMPER + 1].max() < 0.01 else "unverified"
