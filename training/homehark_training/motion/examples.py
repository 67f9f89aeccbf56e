"""Takes, as recorded and varied, through the live feature extractor into rows to learn from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from homehark_features.activity import ActivityFeatures, impacts_of
from homehark_features.activity.attitude import RATE_HZ, angle, length, unit
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.activity import ACTIVITIES, PLACEMENTS
from homehark_shared.messages.motion import Samples
from homehark_training.motion import augment
from homehark_training.motion.augment import Rng
from homehark_training.motion.takes import UNKNOWN, Take, change_of_posture
from homehark_training.sound.progress import watched

_WALKING = ACTIVITIES.index("walking")
_GETTING_DOWN = ACTIVITIES.index("getting_down")
_LONG = 30 * RATE_HZ


@dataclass(frozen=True, kw_only=True, eq=False)
class Examples:
    features: Floats
    labels: Array
    earlier: Array
    """The label a step before, or `UNKNOWN`."""
    placements: Array
    """Indices into `PLACEMENTS`."""
    takes: Array
    """Indices into the takes that they came from."""

    def __getitem__(self, rows: Array) -> Self:
        return type(self)(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})


def _examples(features: Floats, labels: Array, index: int, placement: str) -> Examples:
    count = len(labels)
    return Examples(
        features=features,
        labels=labels,
        earlier=np.concatenate([[UNKNOWN], labels[:-1]]),
        placements=np.full(count, PLACEMENTS.index(placement)),
        takes=np.full(count, index),
    )[labels != UNKNOWN]


def _together(parts: list[Examples]) -> Examples:
    if not parts:
        raise HomeharkError("there is too little to learn from: no labelled recording from a known placement")
    return Examples(
        **{f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Examples)}
    )


def _as_recorded(take: Take) -> Samples:
    return Samples(time_s=np.arange(len(take.acc)) / RATE_HZ, acc=take.acc, gyro=take.gyro)


class _Walks:
    """Each person's own walking, to put before their other recordings: the corpus's start from standing."""

    def __init__(self, takes: Sequence[Take]) -> None:
        self._walks = defaultdict(list)
        for take in takes:
            if (take.labels == _WALKING).mean() > 0.8 and (take.set != "dsa" or take.placement == "chest"):
                self._walks[take.subject, take.placement].append(take)

    def pick(self, take: Take, rng: Rng) -> Take | None:
        if not (walks := self._walks[take.subject, take.placement]):
            return None
        walk = walks[rng.integers(len(walks))]
        stop = int(rng.integers(min(7 * RATE_HZ, len(walk.acc) - 1), len(walk.acc)))
        return augment.cut(walk, stop - 7 * RATE_HZ, stop)


def _tilt_between(walk: Take, take: Take) -> float:
    return float(angle(unit(walk.acc.mean(axis=0)), unit(take.acc[:25].mean(axis=0))))


def step_examples(takes: Sequence[Take], rng: Rng) -> Examples:
    walks, parts = _Walks(takes), []
    for index, original in enumerate(watched(takes, "Describing activities")):
        for take, varied in _step_variants(original, walks, rng):
            pace = rng.uniform(0.88, 1.2) if varied else 1.0
            samples = augment.through_device(take, rng, pace=pace) if varied else _as_recorded(take)
            vectors = ActivityFeatures(take.placement).push(samples)
            rows = np.minimum(np.round(vectors.time_s * RATE_HZ / pace).astype(int), len(take.labels) - 1)
            parts.append(_examples(vectors.features, take.labels[rows], index, take.placement))
    return _together(parts)


def _step_variants(original: Take, walks: _Walks, rng: Rng) -> Iterator[tuple[Take, bool]]:
    if (original.labels == UNKNOWN).all():
        return
    # Continuous recordings with timed postures are scarce and staged falls are not.
    copies = {"hapt": 10, "sisfall": 2 - original.fall, "wisdm": 2}.get(original.set, 3 - original.fall)
    for copy in range(copies):
        take, varied = original, copy > 0 or (original.fall and rng.random() < 0.6)
        if take.set == "hapt" and copy > 1:
            take = augment.cut(take, int(rng.integers(2) * rng.integers(15 * RATE_HZ)), 200 * RATE_HZ)
        elif take.set != "hapt" and len(take.acc) > _LONG:
            start = int(rng.integers(len(take.acc) - _LONG))
            take = augment.cut(take, start, start + _LONG)
        if varied and take.fall:
            take = augment.softened(take, rng) if rng.random() < 0.3 else take
        elif varied and rng.random() < (0.5 if take.set == "hapt" else 0.25):
            take = augment.backwards(take)
        if varied and rng.random() < 0.5 and (walk := walks.pick(take, rng)):
            first = ACTIVITIES[take.labels[0]] if take.labels[0] != UNKNOWN else None
            upright = _tilt_between(walk, take) < 0.5 or take.placement == "wrist"
            if (
                first == "lying"
                or (first == "sitting" and take.placement != "waist")
                or (upright and first != "sitting")
            ):
                moves = np.flatnonzero(take.labels == _GETTING_DOWN)
                if first == "standing" and len(moves) and rng.random() < 0.6:  # Straight into the chair.
                    take = augment.cut(take, moves[0] - int(rng.integers(25)), len(take.acc))
                take = augment.joined(walk, take)
        if varied and take.placement == "waist" and rng.random() < 0.35:  # Belt clips go on any way up.
            take = augment.turned(take, np.tile(rng.normal(0, 3, 3), (len(take.acc), 1)))
        yield take, varied


def impact_examples(takes: Sequence[Take], rng: Rng) -> Examples:
    """Labels are 1 for a fall's main impact and 0 for anything else; its lesser impacts are left out."""
    walks, parts = _Walks(takes), []
    for index, original in enumerate(watched(takes, "Describing impacts")):
        for take, varied in _impact_variants(original, walks, rng):
            pace = rng.uniform(0.85, 1.3) if varied else 1.0
            impact_s, features = impacts_of(
                augment.through_device(take, rng, pace=pace) if varied else _as_recorded(take)
            )
            if not len(impact_s):
                continue
            labels = np.zeros(len(impact_s), np.int8)
            if take.fall:
                off_s = impact_s - take.peak * pace / RATE_HZ
                labels[off_s > -3] = UNKNOWN
                labels[(np.abs(off_s) == np.abs(off_s).min()) & (np.abs(off_s) < 0.8)] = 1
            parts.append(_examples(features, labels, index, take.placement))
    return _together(parts)


def _impact_variants(original: Take, walks: _Walks, rng: Rng) -> Iterator[tuple[Take, bool]]:
    yield original, False
    copies = 8 if original.set == "sisfall" else 12 if original.placement == "waist" else 24
    peaks = [original.peak] * copies if original.fall else _suspects(original, copies // 2, rng)
    for peak in peaks:
        take = replace(original, peak=peak)
        reach = (3.5 if take.fall else 4.5) * RATE_HZ
        take = augment.cut(take, take.peak - int(reach), take.peak + int(reach))
        take = _unstaged(take, walks.pick(take, rng), rng)
        if len(take.acc) > RATE_HZ:
            yield take, True
    if not original.fall and len(original.acc) > 4 * RATE_HZ:
        stop = int(rng.integers(3 * RATE_HZ, len(original.acc)))
        yield augment.let_go(augment.cut(original, stop - 3 * RATE_HZ, stop), rng), True
        if rng.random() < 0.25:
            yield augment.shaken(augment.cut(original, stop - 3 * RATE_HZ, stop + 3 * RATE_HZ), rng), True


def _unstaged(take: Take, walk: Take | None, rng: Rng) -> Take:
    """Real falls tend to be soft, partial and restless all at once, so one draw sets how likely each is."""
    chance = 0.7 if rng.random() < 0.3 else 0.22
    if rng.random() < chance:
        take = augment.softened(take, rng)
    if take.fall and take.placement != "wrist" and rng.random() < chance:
        take = augment.half_fallen(take, rng)
    if rng.random() < chance:
        take = augment.restless(take, rng)
    if walk and rng.random() < (0.4 if take.placement == "pocket" else 0.2):
        rest = augment.cut(take, take.peak - int(rng.integers(40, 100)), len(take.acc))
        if _tilt_between(walk, rest) < 0.7:
            take = augment.joined(augment.cut(walk, 200, 350), rest)
    # A stream that stops just after a jolt is itself a bad sign, so falls are cut short oftener.
    if rng.random() < (0.45 if take.fall else 0.25):
        take = augment.cut(
            take, take.peak - int(rng.integers(20, 170)), take.peak + int(rng.integers(40, 220))
        )
    if take.placement != "wrist" and rng.random() < 0.12:  # A phone "at the waist" may be in a pocket.
        take = replace(take, placement=PLACEMENTS[rng.integers(3)])
    return take


def _suspects(take: Take, count: int, rng: Rng) -> list[int]:
    """Moments of a recording with no fall, favouring those most like one: a jolt with a change of posture."""
    jolt = np.clip(length(take.acc) - 10.5, 0.01, 15) ** 2
    weights = (jolt * (change_of_posture(take.acc) ** 3 + 0.003)).astype(float)
    count = max(count, len(take.acc) // (8 * RATE_HZ)) if weights.max() > 1 else count // 2
    return [int(peak) for peak in rng.choice(len(weights), count, p=weights / weights.sum())]
