"""What the network is shown, and what it should answer."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import WINDOW_S
from homehark_training.sound import rooms, yamnet
from homehark_training.sound.dataset import Clip
from homehark_training.sound.network.mixing import POWER, Mixer
from homehark_training.sound.network.takes import STEPS_PER_S, Take, record

TICK_S = 0.5
"""Windows are labelled this far apart; tick 0 is centred on a clip's first sample."""
IMPACT_S = (0.2, 1.4)
"""A window shows a fall if the impact is this far into it."""
TAKES = {
    "fall": (30, (0.82, 1.25)),
    "cry": (20, (0.87, 1.16)),
    "unverified": (2, (0.87, 1.16)),
    "other": (5, (0.8, 1.25)),
    "voiced": (12, (0.6, 1.7)),
}
"""How many takes of a clip, between which speeds. Voices at strange pitches stand in for unheard animals."""
SHARES = {"fall": 0.11, "cry": 0.25, "other": 0.64}
FALL_SHARES = {"fall": 0.25, "cry": 0.02, "other": 0.73}
FALL, CRY = 0, 1


@dataclass(frozen=True, kw_only=True)
class Source:
    """A clip, ready to be drawn from."""

    clip: Clip
    label: str
    """`fall`, `cry`, `other`, or `unverified` where the teacher is not sure either."""
    takes: list[Take]
    impact_s: float
    audible: Floats
    """(ticks,): near 1 where the window holds the clip's loud parts."""
    taught: Array
    """(ticks, YAMNet's classes) bytes; zero without a teacher."""

    @property
    def crying(self) -> Floats:
        """(ticks,): how far each window of a cry can be trusted to hold crying."""
        heard = self.taught[:, yamnet.CRYING : yamnet.WHIMPER + 1].max(1) > 25
        trust: Floats = np.maximum(heard, 0.3 * (self.audible > 0.6) * (self.clip.label == "cry"))
        return trust


@dataclass(frozen=True)
class Lesson:
    mel: Array
    """(frames, steps, bands)"""
    truth: Floats
    """(frames, windows, kinds)"""
    trust: Floats
    """The weight of each truth; 0 where it is unknown."""
    taught: Floats
    """(frames, windows, YAMNet's classes)"""
    spots: Array


def prepare(clip: Clip, teacher: yamnet.Yamnet | None, rng: np.random.Generator) -> Source:
    samples = clip.read()
    label = clip.label if clip.label in ("fall", "cry", "unverified") else "other"
    power = POWER[record(samples, 1, (1, 1), rng)[0].mel]
    tick = int(TICK_S * STEPS_PER_S)
    loudness = maximum_filter1d(uniform_filter1d(power.sum(1).astype(float), 8), 3 * tick)[::tick]
    taught = np.zeros((len(loudness), yamnet.CLASSES), np.uint8)
    if teacher:
        scores = teacher.scores(np.pad(rooms.at_level(samples, -22), yamnet.BLOCK // 2), hop=8000)
        taught[: len(scores)] = np.rint(scores[: len(taught)] * 255)
        label = _verdict(scores) if label == "unverified" else label
    voiced = (
        label == "other" and (taught[:, yamnet.VOICED] > 100).any() and taught[:, yamnet.SPEECH].mean() < 200
    )
    takes = record(samples, *TAKES["voiced" if voiced else label], rng)
    # A body lands with more bass than the talk and clatter around it.
    impact = uniform_filter1d(power[:, :8].sum(1) + 0.1 * power.sum(1), 5).argmax()
    return Source(
        clip=clip,
        label=label,
        takes=takes,
        impact_s=impact / STEPS_PER_S,
        audible=(loudness / loudness.max()) ** 0.2,
        taught=maximum_filter1d(taught, 3, axis=0),
    )


def _verdict(scores: Floats) -> str:
    """The teacher's label for a clip that nobody checked."""
    if np.sort(scores[:, yamnet.BABY_CRY])[-3:].mean() > 0.25:
        return "cry"
    return "other" if scores[:, yamnet.CRYING : yamnet.WHIMPER + 1].max() < 0.01 else "unverified"


class Lessons:
    """Endless mixtures. A spot is a moment of a clip; those that fool the network are drawn more often."""

    def __init__(self, sources: Sequence[Source], rng: np.random.Generator, falls_only: bool = False) -> None:
        self._rng = rng
        self._shares = FALL_SHARES if falls_only else SHARES
        # Without its bass, or much recoloured, a fall is any clatter.
        self._mixer = Mixer(rng, 0.9, 150) if falls_only else Mixer(rng, 2, 600)
        self._spots = [(source, tick) for source in sources for tick in range(len(source.audible))]
        groups = Counter(source.clip.group for source in sources)
        # One baby with many clips must not speak for all babies.
        self._worth = np.concatenate(
            [
                source.crying / groups[source.clip.group] ** 0.3 if source.label == "cry" else source.audible
                for source in sources
            ]
        )
        labels = np.array([source.label for source, _ in self._spots])
        self._pools = {label: np.flatnonzero(labels == label) for label in SHARES if label in labels}
        self._fooled = np.full(len(self._spots), 0.02)
        broadcast = [source.taught[tick, [yamnet.SPEECH, yamnet.MUSIC]].max() for source, tick in self._spots]
        self._as_background = self._worth * (1 + 3 * (np.array(broadcast) > 128))

    def draw(self, count: int) -> Lesson:
        rng = self._rng
        urgency = self._worth * (0.03 + self._fooled.clip(max=0.5))
        spots = np.concatenate(
            [
                self._pick(label, urgency if label == "other" else self._worth, round(share * count))
                for label, share in self._shares.items()
                if label in self._pools
            ]
        )
        count = len(spots)
        front, truth, trust, taught = map(np.stack, zip(*map(self._show, spots), strict=True))
        others = self._pick("other", self._as_background, count)
        behind, _, _, taught_behind = map(np.stack, zip(*map(self._show, others), strict=True))
        fall, cry = truth[:, 0].T
        # The recorded falls have backgrounds already, and a buried one teaches only that thuds are falls.
        with_background = rng.random(count) < 0.35 + 0.25 * cry - 0.15 * fall
        behind_db = np.where(with_background, rng.uniform(-14, -1, count) - 4 * fall, -100)
        noisy = rng.random(count) < 0.25
        noise_db = np.where(noisy, rng.uniform(-18, 1, count) - 3 * fall, rng.uniform(-55, -18, count))
        taught = np.maximum(taught, taught_behind * (1 + behind_db / 25).clip(0)[:, None, None]) / 255
        mel = self._mixer.mix(front, behind, behind_db, noise_db)
        return Lesson(mel, truth, trust, taught.astype(np.float32), spots)

    def remember(self, lesson: Lesson, scores: Floats) -> None:
        """Note how far each spot fooled the network."""
        wrong = (scores * (1 - lesson.truth[..., : scores.shape[2]])).max(axis=(1, 2))
        self._fooled[lesson.spots] = 0.7 * self._fooled[lesson.spots] + 0.3 * wrong

    def _pick(self, label: str, weights: Floats, count: int) -> Array:
        pool = self._pools[label]
        running = np.cumsum(weights[pool])
        picked: Array = pool[np.searchsorted(running, self._rng.random(count) * running[-1])]
        return picked

    def _show(self, spot: int) -> tuple[Array, Floats, Floats, Array]:
        rng = self._rng
        source, tick = self._spots[spot]
        take = source.takes[rng.integers(len(source.takes))]
        tempo = np.exp(rng.normal(0, 0.07 if source.label == "fall" else 0.15))
        speed = take.speed * tempo
        centre_s = (tick + rng.uniform(-0.8, 0.8)) * TICK_S
        if source.label == "fall":
            centre_s = source.impact_s + rng.uniform(-0.6, 1.0) * speed
        windows_s = centre_s + np.array([-0.5, 0.5]) * TICK_S * speed
        ticks = np.rint(windows_s / TICK_S).astype(int).clip(0, len(source.audible) - 1)
        truth, trust = np.zeros((2, 2), np.float32), np.ones((2, 2), np.float32)
        if source.label == "fall":
            into_s = (source.impact_s - windows_s) / speed + WINDOW_S / 2
            truth[:, FALL] = 1
            trust[:, FALL] = (IMPACT_S[0] <= into_s) & (into_s <= IMPACT_S[1])
        elif source.label == "cry":
            truth[:, CRY] = 1
            trust[:, CRY] = source.crying[ticks] > 0
        return take.frame(centre_s, tempo), truth, trust, source.taught[ticks]
