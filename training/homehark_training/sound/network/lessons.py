"""What the network is shown, and what it should answer."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import WINDOW_S
from homehark_training.sound.network.courses import EVERYTHING, Course
from homehark_training.sound.network.mixing import Mixer
from homehark_training.sound.network.sources import TICK_S, Source

IMPACT_S = (0.2, 1.4)
"""A window shows a fall if the impact is this far into it."""
FALL, CRY = 0, 1
_WINDOWS_S = np.array([-0.5, 0.5]) * TICK_S


@dataclass(frozen=True)
class Lesson:
    mel: Array
    """(frames, steps, bands)"""
    truth: Floats
    """(frames, windows, kinds)"""
    trust: Floats
    """The weight of each truth; 0 where it is unknown."""
    taught: Floats
    """(frames, windows, size): the teacher's embedding of the sound in front, before it was mixed."""
    spots: Array


class Lessons:
    """Endless mixtures. A spot is a moment of a clip; those that fool the network are drawn more often."""

    def __init__(
        self, sources: Sequence[Source], rng: np.random.Generator, course: Course = EVERYTHING
    ) -> None:
        self._rng, self._course, self._mixer = rng, course, Mixer(rng, course)
        self._spots = [(source, tick) for source in sources for tick in range(len(source.audible))]
        self._clips = np.repeat(np.arange(len(sources)), [len(source.audible) for source in sources])
        groups = Counter(source.clip.group for source in sources)
        # One baby with many clips must not speak for all babies.
        self._worth = np.concatenate(
            [
                source.crying / groups[source.clip.group] ** 0.3 if source.label == "cry" else source.audible
                for source in sources
            ]
        )
        self._as_background = self._worth * (1 + 3 * np.concatenate([source.broadcast for source in sources]))
        labels = np.array([source.label for source in sources])[self._clips]
        self._pools = {label: np.flatnonzero(labels == label) for label in course.labels if label in labels}
        # Every clip starts as a suspect, so that all are heard early.
        self._fooled_by_spot, self._fooled_by_clip = np.zeros(len(self._spots)), np.full(len(sources), 0.1)

    def draw(self, count: int) -> Lesson:
        fooled = self._fooled_by_spot + self._fooled_by_clip[self._clips] / 2
        urgency = self._worth * (self._course.least_urgency + fooled)
        spots = np.concatenate(
            [
                self._pick(label, urgency if label == "other" else self._worth, round(share * count))
                for label, share in self._course.labels.items()
                if label in self._pools
            ]
        )
        front, truth, trust, taught = map(np.stack, zip(*map(self._show, spots), strict=True))
        shares = [self._course.backed[self._spots[spot][0].label] for spot in spots]
        backed = np.flatnonzero(self._rng.random(len(spots)) < shares)
        others = self._pick("other", self._as_background, len(backed))
        behind = {frame: self._show(other)[0] for frame, other in zip(backed.tolist(), others, strict=True)}
        return Lesson(self._mixer.mix(front, behind, truth[:, 0, FALL] > 0), truth, trust, taught, spots)

    def remember(self, lesson: Lesson, scores: Floats) -> None:
        """Note how far each spot fooled the network."""
        wrong = (scores * (1 - lesson.truth[..., : scores.shape[2]])).max(axis=(1, 2)).clip(max=0.6)
        spots, clips = lesson.spots, self._clips[lesson.spots]
        self._fooled_by_spot[spots] += 0.3 * (wrong - self._fooled_by_spot[spots])
        self._fooled_by_clip[clips] += 0.2 * (wrong - self._fooled_by_clip[clips])

    def _pick(self, label: str, weights: Floats, count: int) -> Array:
        pool = self._pools[label]
        running = np.cumsum(weights[pool])
        picked: Array = pool[np.searchsorted(running, self._rng.random(count) * running[-1])]
        return picked

    def _show(self, spot: int) -> tuple[Array, Floats, Floats, Floats]:
        """A frame, and its windows' truth, trust and teacher's embedding."""
        rng = self._rng
        source, tick = self._spots[spot]
        truth, trust = np.zeros((2, 2), np.float32), np.ones((2, 2), np.float32)
        if source.label == "fall":
            after_s = rng.uniform(-0.6, 1.0)
            into_s = WINDOW_S / 2 - after_s - _WINDOWS_S
            truth[:, FALL] = 1
            trust[:, FALL] = (IMPACT_S[0] <= into_s) & (into_s <= IMPACT_S[1])
            return self._fall(source, after_s), truth, trust, source.takes[0].taught_at(_WINDOWS_S)
        take, tempo = source.takes[rng.integers(len(source.takes))], np.exp(rng.normal(0, 0.15))
        centre_s = (tick + rng.uniform(-0.8, 0.8)) * TICK_S
        windows_s = centre_s + _WINDOWS_S * take.speed * tempo
        if source.label == "cry":
            truth[:, CRY] = 1
            trust[:, CRY] = source.crying.take(np.rint(windows_s / TICK_S).astype(int), mode="clip") > 0
        return take.frame(centre_s, tempo), truth, trust, take.taught_at(windows_s)

    def _fall(self, source: Source, after_s: float) -> Array:
        """A frame centred this long after the impact."""
        rng = self._rng
        echoes = rng.random() < self._course.echoing_falls
        near = [take for take in source.takes if abs(math.log(take.speed)) < self._course.fall_speeds]
        takes = [take for take in near if take.echoes == echoes] or near
        take, tempo = takes[rng.integers(len(takes))], np.exp(rng.normal(0, 0.07))
        return take.frame(source.impact_s + after_s * take.speed * tempo, tempo)
