"""The room protocol: play scenes through the streaming path, and count what was found and what was false."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from scipy import stats

from homehark_classify.sound.network import KINDS
from homehark_notify.detect import Detection
from homehark_notify.detect.sound import SoundDetector
from homehark_shared.arrays import Pcm, to_pcm
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import FRAME_S, RATE_HZ, SoundScores
from homehark_training.intervals import share
from homehark_training.sound.scenes import EVERYDAY, Part, Scene

DEFAULT_THRESHOLD = 0.5
SAME_EVENT_S = 30
FALL_WITHIN_S = 4


@dataclass(frozen=True)
class Alert:
    detection: Detection
    at_s: float
    """How much of the scene had been heard."""


Listener = Callable[[Pcm], list[Alert]]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A scene without its sound, and the alerts that it raises at the highest sensitivity."""

    condition: str
    kind: Kind | None
    parts: list[Part]
    seconds: float
    onset_s: float
    alerts: list[Alert]

    @property
    def is_plain(self) -> bool:
        """Not a paired repeat of a scene, through another microphone or beside noise."""
        return "," not in self.condition

    def over(self, kind: Kind | None, threshold: float) -> list[Alert]:
        """The alerts at a threshold. One before the scene's event, or long after a fall, did not find it."""
        until_s = self.onset_s + FALL_WITHIN_S if self.kind == "fall" else math.inf
        return [
            alert
            for alert in self.alerts
            if alert.detection.kind == kind and alert.detection.confidence >= threshold
            if self.onset_s <= alert.at_s <= until_s
        ]

    def false_events(self, kind: Kind, threshold: float) -> list[Alert]:
        events: list[Alert] = []
        for alert in self.over(kind, threshold):
            if not events or alert.at_s - events[-1].at_s > SAME_EVENT_S:
                events.append(alert)
        return events

    def part_behind(self, alert: Alert) -> Part:
        middle_s = alert.detection.frame_s + FRAME_S / 2
        return min(self.parts, key=lambda part: max(part.start_s - middle_s, middle_s - part.end_s))


def listener(score: Callable[[list[Pcm]], Iterable[SoundScores]]) -> Listener:
    """Notify's detector behind any scorer of streams, such as `SoundPipeline(...).scores`."""

    def listen(samples: Pcm) -> list[Alert]:
        detector = SoundDetector()
        return [
            Alert(detection, scores.stamp.at_s + FRAME_S)
            for scores in score([samples])
            for detection in detector.push(scores, {"fall": 100, "cry": 100})
        ]

    return listen


def play(scenes: Iterable[Scene], listen: Listener) -> list[Trial]:
    return [
        Trial(
            condition=scene.condition,
            kind=scene.kind,
            parts=scene.parts,
            seconds=len(scene.samples) / RATE_HZ,
            onset_s=scene.onset_s,
            alerts=listen(to_pcm(scene.samples)),
        )
        for scene in scenes
    ]


def false_per_hour(trials: Sequence[Trial], kind: Kind, threshold: float) -> float:
    everyday = [trial for trial in trials if trial.condition == EVERYDAY]
    events = sum(len(trial.false_events(kind, threshold)) for trial in everyday)
    return events * 3600 / max(sum(trial.seconds for trial in everyday), 1)


def threshold_for(trials: Sequence[Trial], kind: Kind, per_hour: float) -> float:
    """The lowest threshold above which the everyday scenes never raise more false events than this."""
    everyday = [trial for trial in trials if trial.condition == EVERYDAY]
    confidences = {alert.detection.confidence for trial in everyday for alert in trial.over(kind, 0)}
    for confidence in sorted(confidences, reverse=True):
        if false_per_hour(everyday, kind, confidence) > per_hour:
            return math.nextafter(confidence, 1)
    return min(confidences, default=DEFAULT_THRESHOLD)


def figures(
    trials: Sequence[Trial], kinds: Sequence[Kind] = KINDS, threshold: float = DEFAULT_THRESHOLD
) -> dict[str, str]:
    """Each condition's count, with its 95% interval."""
    by_condition: dict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        by_condition[trial.condition].append(trial)
    lines = {}
    for condition, group in sorted(by_condition.items()):
        if group[0].kind in kinds:
            lines[condition] = _found(group, threshold)
        elif group[0].kind is None:
            lines |= {f"{condition}: false {kind}": _false(group, kind, threshold) for kind in kinds}
    return lines


def headline(trials: Sequence[Trial]) -> dict[str, float]:
    """The figures as plain numbers, for comparing two models."""
    numbers = {}
    for kind in KINDS:
        if events := [bool(trial.over(kind, DEFAULT_THRESHOLD)) for trial in trials if trial.kind == kind]:
            numbers[f"{kind} found, %"] = round(100 * fmean(events), 1)
        numbers[f"false {kind} an hour"] = round(false_per_hour(trials, kind, DEFAULT_THRESHOLD), 2)
    return numbers


def _found(trials: Sequence[Trial], threshold: float) -> str:
    delays_s = [
        hits[0].at_s - trial.onset_s for trial in trials if (hits := trial.over(trial.kind, threshold))
    ]
    delay = f", after {median(delays_s):.1f} s in the median" if delays_s else ""
    return share(len(delays_s), len(trials)) + delay


def _false(trials: Sequence[Trial], kind: Kind, threshold: float) -> str:
    count = sum(len(trial.false_events(kind, threshold)) for trial in trials)
    hours = sum(trial.seconds for trial in trials) / 3600
    low, high = stats.gamma.ppf(0.025, count) if count else 0, stats.gamma.ppf(0.975, count + 1)
    return f"{count} in {hours:.1f} h, {count / hours:.2f} an hour ({low / hours:.2f} to {high / hours:.2f})"
