"""Training and scoring the papers' methods as a room's detectors."""

from collections.abc import Sequence
from pathlib import Path

from homehark_classify.store import Card, locate
from homehark_shared.arrays import Floats
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import Method
from homehark_training.papers.droghini_sets import role
from homehark_training.papers.fitting import fit_cheffena, fit_droghini, fit_infant_cry
from homehark_training.papers.hearing import Replay, hear
from homehark_training.papers.record import Seen, save
from homehark_training.papers.staging import Share, clips_for, labelled_shares, ordinary_shares
from homehark_training.sound.credits import CREDITS, credit_lines
from homehark_training.sound.dataset import Clip
from homehark_training.sound.pipeline import SoundPipeline
from homehark_training.sound.protocol import Trial, figures, listener, play
from homehark_training.sound.report import write_report
from homehark_training.sound.scenes import measured_responses

KINDS: dict[Method, Kind] = {"cheffena": "fall", "droghini": "fall", "infant_cry": "cry"}
FITS = {"cheffena": fit_cheffena, "droghini": fit_droghini, "infant_cry": fit_infant_cry}
FALSE_PER_HOUR_AT_HOME, FALSE_PER_HOUR_STAGED = 0.5, 10
"""Staged sound has no pauses. Held to 0.5 an hour on it, these methods find next to nothing."""
SPLIT = (
    "Half of the {} fitted the model and a quarter set its threshold. These scores are on the last quarter."
)


def train(method: Method, data: Path, out: Path, report: Path, seed: int) -> dict[str, str]:
    """Write the model, and return its figures on the share that it never saw."""
    kind = KINDS[method]
    clips = clips_for(kind, data, loose=method == "droghini")
    if method == "droghini":
        # Of a corpus, only the paper's kinds of ordinary sound: beside everything else, no fall is odd.
        clips = [clip for clip in clips if role(clip) in ("fall", "other")]
        first, second, tested, tuning = ordinary_shares(clips, _rooms(method, clips, data), seed)
    else:
        first, second, tested, tuning = labelled_shares(clips, kind, measured_responses(data), seed)
    fitted = FITS[method](first, second, seed)

    def replay(share: Share, doing: str) -> Replay:
        return Replay(hear(share.scenes(doing, seed), kind, method), kind, fitted.margins)

    per_hour = FALSE_PER_HOUR_AT_HOME if tuning.responses is None else FALSE_PER_HOUR_STAGED
    threshold = replay(tuning, "Choosing the threshold").calibrate(per_hour)
    trials = replay(tested, "Testing").trials(threshold)
    learnt = (first + second + tuning).clips
    card = Card(
        summary=fitted.summary,
        data=credit_lines(learnt),
        split=SPLIT.format("groups" if tested.quarter is None else "time"),
        scores=figures(trials, [kind]),
        command=f"homehark train {method.replace('_', '-')} DATA --seed {seed}",
    )
    save(out / method, [*fitted.parts, threshold, Seen.of(learnt)], card)
    return _report(report, method, card.split, trials)


def evaluate(method: Method, data: Path, models: Path, report: Path, seed: int) -> dict[str, str]:
    """The figures of the model in use, through the whole streaming path."""
    kind = KINDS[method]
    clips = clips_for(kind, data, loose=method == "droghini")
    unseen = Seen.load(locate(method, models)).strangers(clips)
    scenes = Share(unseen, _rooms(method, clips, data)).scenes("Testing", seed)
    trials = play(scenes, listener(SoundPipeline(models, {kind: method}).scores))
    how = f"{len(unseen)} of {len(clips)} clips; the rest are of groups that the model was trained on."
    return {"scored on": how} | _report(report, method, how, trials)


def _rooms(method: Method, clips: Sequence[Clip], data: Path) -> list[Floats] | None:
    """Droghini's method learns one home as it sounds, so only a corpus of many sets is put in rooms."""
    if method == "droghini" and not any(clip.set in CREDITS for clip in clips):
        return None
    return measured_responses(data)


def _report(path: Path, method: Method, how: str, trials: Sequence[Trial]) -> dict[str, str]:
    write_report(path, method.replace("_", " "), how, trials, [KINDS[method]])
    found = figures(trials, [KINDS[method]])
    if not any(trial.kind for trial in trials):
        found[KINDS[method]] = "none was given, so nothing shows that this model would hear one"
    return found
