"""Scoring the network on groups that neither its training nor its thresholds saw."""

import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from scipy import special

from homehark_classify.sound.network import KINDS, Head, Model
from homehark_classify.store import locate
from homehark_notify.detect.sound import threshold
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_training.sound import dataset, feedback, protocol
from homehark_training.sound.dataset import Clip
from homehark_training.sound.network import heads
from homehark_training.sound.pipeline import SoundPipeline
from homehark_training.sound.progress import watched
from homehark_training.sound.protocol import Trial
from homehark_training.sound.report import write_report
from homehark_training.sound.scenes import measured_responses, scenes

FOLDS = 3
FALSE_PER_HOUR = {"fall": 0.5, "cry": 1.0}
"""What a default threshold allows in a fold's everyday scenes. Most false cries there are kinds of sound,
such as sheep, that the fold's network never heard and the shipped one has."""
DRAWS = 3
"""Thresholds rest on a few events, so the everyday scenes are drawn this many times to set them."""

Network = tuple[bytes, Head]


def is_held_out(clip: Clip) -> bool:
    """What no shipped network learns from, so that end-to-end tests have strangers to play."""
    if clip.set in ("donateacry", "speechocean762"):
        return zlib.crc32(clip.group.encode()) % 16 == 0
    if (clip.set, clip.label) == ("safe", "fall"):
        return zlib.crc32(clip.path.name.encode()) % 50 == 0
    return clip.set == "sisfall_video"


def labelled_clips(data: Path) -> list[Clip]:
    clips = dataset.find_clips(data)
    if unknown := sorted({clip.label for clip in clips} - {*KINDS, "other", "unverified"}):
        raise HomeharkError(f"{data}: unknown label {unknown[0]!r}; the labels are fall, cry and other")
    return clips


def in_folds(clips: Sequence[Clip]) -> list[list[Clip]]:
    """The clips that each fold is scored on. Real people's falls belong to none."""
    clips = [clip for clip in clips if clip.set != "sisfall_video"]
    folds = dataset.split(clips, FOLDS)
    return [[clip for clip, its in zip(clips, folds, strict=True) if its == fold] for fold in range(FOLDS)]


def unseen(clips: Sequence[Clip], head: Head) -> list[Clip]:
    learned = np.isin(heads.checksums(clips), head.seen)
    groups = {clip.group for clip, seen in zip(clips, learned, strict=True) if seen}
    return [clip for clip in clips if clip.group not in groups]


@contextmanager
def staged(embedder: bytes, head: Head) -> Iterator[Path]:
    """A temporary models folder that holds this network."""
    with tempfile.TemporaryDirectory() as folder:
        heads.save(Path(folder, "network"), embedder, head)
        Path(folder, "network/card.json").touch()
        yield Path(folder)


def play(
    models: Path, clips: Sequence[Clip], responses: Sequence[Floats], seed: int, robustness: bool = False
) -> list[Trial]:
    playing = watched(scenes(clips, responses, seed=seed, robustness=robustness), "Playing scenes")
    return protocol.play(playing, protocol.listener(SoundPipeline(models).scores))


def margins_for(trials: Sequence[Trial]) -> Floats:
    """From trials of networks without margins."""
    thresholds = [protocol.threshold_for(trials, kind, FALSE_PER_HOUR[kind]) for kind in KINDS]
    margins: Floats = special.logit(np.clip(thresholds, 0.5, 0.9999)).astype(np.float32)
    return margins


def cross_validate(
    networks: Sequence[Network], clips: Sequence[Clip], responses: Sequence[Floats], seed: int
) -> tuple[Floats, list[Trial], dict[str, str]]:
    """Margins for a network of all folds; and trials and figures, each fold's at the others' margins."""
    folds = in_folds(clips)
    raw = []
    for network, tested in zip(networks, folds, strict=True):
        with staged(*network) as models:
            everyday = [clip for clip in tested if clip.label not in KINDS and not is_held_out(clip)]
            draws = [play(models, everyday, responses, seed + 1 + draw) for draw in range(DRAWS)]
            raw.append([trial for played in draws for trial in played])
    trials = []
    marking = {kind: Counter[str]() for kind in KINDS}
    for fold, (embedder, head) in enumerate(networks):
        margins = margins_for([trial for other in range(FOLDS) if other != fold for trial in raw[other]])
        with staged(embedder, head._replace(margins=margins)) as models:
            played = play(models, folds[fold], responses, seed, robustness=True)
            plain = [trial for trial in played if trial.is_plain]
            for kind in KINDS:
                marking[kind] += feedback.try_marking(models, plain, kind, responses)
        trials += played
    scores = protocol.figures(trials)
    for sensitivity in (25, 75, 100):
        lines = protocol.figures([it for it in trials if it.is_plain], threshold=threshold(sensitivity))
        scores |= {f"sensitivity {sensitivity}, {name}": line for name, line in lines.items()}
    for kind in KINDS:
        scores |= feedback.marking_figures(kind, marking[kind])
    return margins_for([trial for played in raw for trial in played]), trials, scores


def evaluate(data: Path, models: Path, report: Path, seed: int, robustness: bool) -> dict[str, str]:
    """Score the installed network on the groups that it never learned from."""
    clips = labelled_clips(data)
    strangers = unseen(clips, Model(locate("network", models)).head)
    if not strangers:
        raise HomeharkError(f"the network learned from every group in {data}; its card.json has fair scores")
    trials = play(models, strangers, measured_responses(data), seed, robustness)
    method = f"{len(strangers)} of {len(clips)} clips are in groups that the network never learned from."
    write_report(report, "The sound network", method, trials)
    return {"clips": method} | protocol.figures(trials)
