"""Scenes as a live detector hears them, kept so that many thresholds can be tried on one playing."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from homehark_classify.sound.fitted import Threshold
from homehark_features.sound import extract
from homehark_shared.arrays import Array, Floats, to_pcm
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import WINDOW_S, WINDOW_STARTS_S, Method, SoundScores
from homehark_training.sound.pipeline import gated_frames
from homehark_training.sound.protocol import DEFAULT_THRESHOLD, Alert, Trial, false_per_hour, listener, play
from homehark_training.sound.scenes import Scene

Margins = Callable[[Array], Floats]
"""Windows' vectors to a number each, higher for what should alarm."""

FEWEST_WINDOWS = 10
IMPACT_WITHIN_S = (0.2, 1.4)


@dataclass(frozen=True)
class Hearing:
    trial: Trial
    """With no alerts yet."""
    frames: list[SoundScores]
    """Those that the gate let through, with no scores yet."""
    vectors: list[Array]

    def examples(self) -> Iterator[Array]:
        """The windows to learn from: those that hold the scene's event, or all if it has none."""
        for frame, vectors in zip(self.frames, self.vectors, strict=True):
            for start_s, window in zip(frame.stamp.at_s + np.array(WINDOW_STARTS_S), vectors, strict=True):
                if self._holds_event(start_s):
                    yield window

    def _holds_event(self, start_s: float) -> bool:
        if self.trial.kind == "fall":
            return IMPACT_WITHIN_S[0] <= self.trial.onset_s - start_s <= IMPACT_WITHIN_S[1]
        return (
            self.trial.kind is None
            or self.trial.onset_s <= start_s + WINDOW_S / 2 <= self.trial.parts[0].end_s
        )


def hear(scenes: Iterable[Scene], kind: Kind, method: Method) -> Iterator[Hearing]:
    for scene in scenes:
        frames = list(gated_frames([to_pcm(scene.samples)], {kind: method}))
        yield Hearing(
            play([scene], lambda _: [])[0],
            [
                SoundScores(
                    stamp=frame.stamp,
                    level_dbfs=frame.level_dbfs,
                    floor_dbfs=frame.floor_dbfs,
                    detectors=frame.detectors,
                    scores={},
                    model="",
                )
                for frame in frames
            ],
            [extract(method, frame.samples) for frame in frames],
        )


def windows_of(hearings: Iterable[Hearing], most: int, seed: int) -> Array:
    """An even sample of the windows to learn from, in bounded memory."""
    rng = np.random.default_rng(seed)
    kept: list[Array] = []
    for count, window in enumerate(window for it in hearings for window in it.examples() if window.any()):
        if count < most:
            kept.append(window)
        elif (place := rng.integers(count + 1)) < most:
            kept[place] = window
    if len(kept) < FEWEST_WINDOWS:
        raise HomeharkError("too little to learn from: most clips are silent or steady noise. Add more")
    return np.stack(kept)


class Replay:
    """One fitted method's margins over some scenes."""

    def __init__(self, hearings: Iterable[Hearing], kind: Kind, margins: Margins) -> None:
        self._kind = kind
        self._scenes = [(it.trial, it.frames, [margins(frame) for frame in it.vectors]) for it in hearings]

    def trials(self, threshold: Threshold) -> list[Trial]:
        """What notify's detector makes of them."""
        played = []
        for trial, frames, margins in self._scenes:
            for frame, windows in zip(frames, margins, strict=True):
                frame.scores[self._kind] = threshold.scores(windows)
            played.append(replace(trial, alerts=_alerts(frames)))
        return played

    def calibrate(self, per_hour: float) -> Threshold:
        """The lowest threshold that keeps to `per_hour` false events, raised half way to missing more.

        With no event to miss and too little sound to allow one false, it is raised by half a spread: the next
        ordinary sound may be odder than these.
        """
        ordinary = self._margins(ordinary=True)
        if len(ordinary) < FEWEST_WINDOWS:
            raise HomeharkError(
                "too little ordinary sound rose above the noise floor to set a threshold: add more"
            )
        low, high = np.quantile(ordinary, [0.97, 0.999])
        spread = max(high - low, ordinary.std() / 2, 1e-3)
        top = np.concatenate([ordinary, self._margins(ordinary=False)]).max() + spread

        def at(margin: float) -> Threshold:
            return Threshold(np.array(margin), np.array(spread))

        def quiet(margin: float) -> bool:
            return false_per_hour(self.trials(at(margin)), self._kind, DEFAULT_THRESHOLD) <= per_hour

        def found(margin: float) -> int:
            events = [trial for trial in self.trials(at(margin)) if trial.kind]
            return sum(bool(trial.over(self._kind, DEFAULT_THRESHOLD)) for trial in events)

        lowest = _first(quiet, ordinary.min(), top)
        if most := found(lowest):
            return at((lowest + _first(lambda margin: found(margin) < most, lowest, top)) / 2)
        hours = sum(trial.seconds for trial, _, _ in self._scenes if not trial.kind) / 3600
        return at(lowest + spread / 2 if hours * per_hour < 1 else lowest)

    def _margins(self, ordinary: bool) -> Floats:
        frames = [
            frame for trial, _, frames in self._scenes if ordinary != bool(trial.kind) for frame in frames
        ]
        margins: Floats = np.ravel(frames)
        return margins[np.isfinite(margins)]


def _alerts(frames: list[SoundScores]) -> list[Alert]:
    return listener(lambda _: frames)(np.zeros(0, np.int16))


def _first(holds: Callable[[float], bool], low: float, high: float) -> float:
    for _ in range(12):
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
