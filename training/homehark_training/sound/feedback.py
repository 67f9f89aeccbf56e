"""How much "Not a fall" and "Not a cry" help, and what they cost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from homehark_classify.sound import SoundClassifier
from homehark_classify.sound.network import Model
from homehark_features.sound import describe_question
from homehark_notify.detect.templates import match
from homehark_shared.arrays import Floats, Pcm, to_pcm
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import Question
from homehark_training.intervals import share
from homehark_training.sound import rooms
from homehark_training.sound.dataset import Clip
from homehark_training.sound.pipeline import SoundPipeline, gated_frames
from homehark_training.sound.protocol import DEFAULT_THRESHOLD, Alert, Trial, listener
from homehark_training.sound.scenes import EVERYDAY, imagined_responses, over_tone

MARKS = 5
PLAYS = 30
"""In each of two rounds: one in which false alarms are marked, and a later one."""

Templates = dict[int, tuple[Floats, float]]


def try_marking(
    models: Path, trials: Sequence[Trial], kind: Kind, responses: Sequence[Floats]
) -> Counter[str]:
    """Give each kind of sound that raised a false alarm a room of its own, where it keeps coming back.

    The highest sensitivity is used, as the default raises too few false alarms to count.
    """
    listen, classifier = listener(SoundPipeline(models).scores), SoundClassifier(models)
    real = [hits for it in trials if it.kind == kind and (hits := it.over(kind, DEFAULT_THRESHOLD))]
    counts: Counter[str] = Counter()
    rng, responses = np.random.default_rng(0), responses or imagined_responses()
    for clips in _offenders(trials, kind):
        response = responses[int(rng.integers(len(responses)))]
        templates: Templates = {}
        marked: list[Clip] = []
        for play in range(2 * PLAYS):
            if play < PLAYS and len(marked) == MARKS:
                continue
            clip = clips[int(rng.integers(len(clips)))]
            samples = _played_again(clip, response, rng)
            alerts = [alert for alert in listen(samples) if alert.detection.kind == kind]
            left = _unmatched(alerts, templates)
            if alerts and play >= PLAYS:
                names = ["later"] if clip in marked else ["later", "unmarked"]
                counts.update(names + [f"{name} removed" for name in names if not left])
            elif left:
                marked.append(clip)
                frame = next(
                    it for it in gated_frames([samples], {}) if it.stamp.at_s == left[0].detection.frame_s
                )
                question = Question(id="", ticket=0, about=kind, data=frame.samples)
                answer = classifier.answer(describe_question(question))
                counts.update(marks=1, refused=answer.embedding is None)
                if answer.embedding is not None:
                    templates[play] = answer.embedding, answer.radius
        counts.update(real=len(real), masked=sum(not _unmatched(hits, templates) for hits in real))
    network = Model(models / "network")
    for hits in real:
        embedding = hits[0].detection.embedding
        assert embedding is not None
        ball = network.ball_around(embedding, kind)
        counts.update(mistaken=1, mistaken_refused=ball is None)
        if ball:
            lost = [not _unmatched(others, {0: ball}) for others in real[::10] if others is not hits]
            counts.update(beside=len(lost), beside_masked=sum(lost))
    return counts


def marking_figures(kind: Kind, counts: Counter[str]) -> dict[str, str]:
    rows = {
        "later false alarms removed": ("later removed", "later"),
        "of those from recordings never marked": ("unmarked removed", "unmarked"),
        "marks refused": ("refused", "marks"),
        "real ones lost, over all rooms": ("masked", "real"),
        "a real one marked by mistake is refused": ("mistaken_refused", "mistaken"),
        "other real ones lost where it is not": ("beside_masked", "beside"),
    }
    return {
        f"templates, {kind}: {title}": share(counts[part], counts[whole])
        for title, (part, whole) in rows.items()
        if counts[whole]
    }


def _offenders(trials: Sequence[Trial], kind: Kind) -> list[list[Clip]]:
    by_sound: dict[tuple[str, str], dict[Clip, None]] = defaultdict(dict)
    for trial in trials:
        for alert in trial.over(kind, 0) if trial.condition == EVERYDAY else []:
            clip = trial.part_behind(alert).clip
            by_sound[clip.set, clip.detail][clip] = None
    return [list(clips) for clips in by_sound.values()]


def _played_again(clip: Clip, response: Floats, rng: np.random.Generator) -> Pcm:
    sound = rooms.through(rooms.at_speed(clip.read(), rng.uniform(0.95, 1.05)), response)
    return to_pcm(over_tone(rooms.at_level(sound, rng.uniform(-40, -18)), 2 + rng.random(), rng))


def _unmatched(alerts: Sequence[Alert], templates: Templates) -> list[Alert]:
    return [alert for alert in alerts if match(alert.detection.embedding, templates) is None]
