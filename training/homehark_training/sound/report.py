"""One self-contained HTML page: figures, confusion, misses against false alarms, and errors to listen to."""

import base64
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from homehark_notify.detect.sound import threshold
from homehark_notify.storage.clips import as_wav
from homehark_shared.arrays import to_pcm
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import RATE_HZ
from homehark_shared.private import write_private
from homehark_training.sound.dataset import Clip
from homehark_training.sound.protocol import DEFAULT_THRESHOLD, Trial, false_per_hour, figures
from homehark_training.sound.rooms import at_level
from homehark_training.sound.scenes import EVERYDAY

WORST = 6
EXCERPT_S = 7
SENSITIVITIES = (100, 87.5, 75, 62.5, 50, 37.5, 25, 12.5, 0)


@dataclass(frozen=True)
class Mistake:
    clip: Clip
    what: str
    confidence: float
    from_s: float = 0.0

    @property
    def wav_base64(self) -> str:
        start = max(0, int(self.from_s * RATE_HZ))
        whole = self.clip.read()
        excerpt = whole[min(start, len(whole) - 1) :][: EXCERPT_S * RATE_HZ]
        return base64.b64encode(as_wav(to_pcm(at_level(excerpt, -24)).tobytes())).decode()


def write_report(
    path: Path, title: str, method: str, trials: Sequence[Trial], kinds: Sequence[Kind] = ("fall", "cry")
) -> None:
    """`method` is a sentence on how the clips were kept from training."""
    plain = [trial for trial in trials if trial.is_plain and trial.kind in (None, *kinds)]
    template = Path(__file__).with_name("report.html").read_text()
    page = jinja2.Template(template, autoescape=True).render(
        title=title,
        method=method,
        figures=figures(trials, kinds),
        verdicts=[*kinds, "nothing"],
        confusion=_confusion(plain, kinds),
        curves={kind: curve for kind in kinds if (curve := _curve(plain, kind))},
        mistakes=[mistake for kind in kinds for mistake in (*_misses(plain, kind), *_false(plain, kind))],
    )
    try:
        write_private(path, page.encode(), overwrite=True)
    except OSError as error:
        raise HomeharkError(f"{path}: {error.strerror}") from error


def _confusion(trials: Sequence[Trial], kinds: Sequence[Kind]) -> dict[str, Counter[str]]:
    """Each playing of a clip, by its label and by the most confident alert that it raised."""
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    for trial in trials:
        alerts = [alert for kind in kinds for alert in trial.over(kind, DEFAULT_THRESHOLD)]
        alerts.sort(key=lambda alert: alert.detection.confidence)
        heard = {trial.part_behind(alert): alert.detection.kind for alert in alerts}
        rows[trial.kind or "other"].update(heard.get(part, "nothing") for part in trial.parts)
    return {label: rows[label] for label in (*kinds, "other") if label in rows}


def _curve(trials: Sequence[Trial], kind: Kind) -> list[tuple[float, float, float]]:
    """(sensitivity, false an hour, percent missed)"""
    events = [trial for trial in trials if trial.kind == kind]
    return [
        (
            sensitivity,
            false_per_hour(trials, kind, threshold(sensitivity)),
            100 * sum(not trial.over(kind, threshold(sensitivity)) for trial in events) / len(events),
        )
        for sensitivity in SENSITIVITIES
        if events
    ]


def _misses(trials: Sequence[Trial], kind: Kind) -> list[Mistake]:
    missed = [
        Mistake(
            trial.parts[0].clip,
            f"missed: {trial.condition}",
            max((alert.detection.confidence for alert in trial.over(kind, 0)), default=0),
            trial.onset_s - trial.parts[0].start_s - 2,
        )
        for trial in trials
        if trial.kind == kind and not trial.over(kind, DEFAULT_THRESHOLD)
    ]
    return _first_per_clip(sorted(missed, key=lambda mistake: mistake.confidence))


def _false(trials: Sequence[Trial], kind: Kind) -> list[Mistake]:
    false = [
        Mistake(
            part.clip, f"false {kind}", alert.detection.confidence, alert.detection.frame_s - part.start_s - 1
        )
        for trial in trials
        if trial.condition == EVERYDAY
        for alert in trial.over(kind, DEFAULT_THRESHOLD)
        for part in [trial.part_behind(alert)]
    ]
    return _first_per_clip(sorted(false, key=lambda mistake: -mistake.confidence))


def _first_per_clip(mistakes: Sequence[Mistake]) -> list[Mistake]:
    first: dict[Clip, Mistake] = {}
    for mistake in mistakes:
        first.setdefault(mistake.clip, mistake)
    return list(first.values())[:WORST]
