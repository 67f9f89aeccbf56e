"""Training from start to end: a household's quick refit, and the shipped network from scratch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from homehark_classify.sound.network import KINDS, Model, load_embedder
from homehark_classify.store import SHIPPED, Card, write_card
from homehark_shared.errors import HomeharkError
from homehark_training.sound import dataset, protocol
from homehark_training.sound.credits import credit_lines
from homehark_training.sound.dataset import Clip
from homehark_training.sound.network import heads, scoring
from homehark_training.sound.network.lessons import Lessons
from homehark_training.sound.network.scoring import FOLDS, Network, in_folds, is_held_out, play, staged
from homehark_training.sound.network.sources import Source, prepare
from homehark_training.sound.progress import watched
from homehark_training.sound.report import write_report
from homehark_training.sound.scenes import measured_responses
from homehark_training.sound.yamnet import Yamnet

FEWEST_CLIPS = 5
MOST_POINTS_LOST = 5


def adapt(data: Path, out: Path, report: Path, seed: int) -> dict[str, str]:
    """Refit the shipped network's head to a household's clips."""
    clips = _checked(scoring.labelled_clips(data))
    base, rng = Model(SHIPPED / "network"), np.random.default_rng(seed)
    sources = [prepare(clip, None, rng) for clip in watched(clips, "Reading clips")]
    responses = measured_responses(data)
    strangers = set(scoring.unseen(clips, base.head))
    before, after = [], []
    for fold in in_folds(clips):
        tested = [clip for clip in fold if clip in strangers]
        head = heads.refit(base, Lessons(_without(sources, fold), rng), [])
        before += play(SHIPPED, tested, responses, seed)
        with staged(base.embedder, head) as models:
            after += play(models, tested, responses, seed)
    scores = {f"{name} (shipped)": line for name, line in protocol.figures(before).items()}
    scores = dict(sorted((scores | protocol.figures(after)).items()))
    split = f"{FOLDS} folds, split by group; groups that the shipped network learned from are not scored."
    write_report(report, "The sound network, refitted", split, after)
    was, now = protocol.headline(before), protocol.headline(after)
    for name in was:
        if "found" in name and now[name] < was[name] - MOST_POINTS_LOST:
            raise HomeharkError(
                f"not saved, as it is worse ({name}: {was[name]} to {now[name]}); see {report}"
            )
    heads.save(out / "network", base.embedder, heads.refit(base, Lessons(sources, rng), clips))
    card = Card(
        summary="The shipped sound network, with its last layer refitted.",
        data=["the shipped network's data (see its card)", *credit_lines(clips)],
        split=split,
        scores={**scores, "before": was, "after": now},
        command=f"homehark train network DATA --seed {seed}",
    )
    write_card(out / "network", card)
    return scores


def from_scratch(data: Path, teacher: Path, steps: int, out: Path, report: Path, seed: int) -> dict[str, str]:
    """Train and score a network per fold, set the thresholds from their scores, then learn from all folds."""
    try:
        from homehark_training.sound.network import fit

        yamnet = Yamnet(teacher, teaching=True)
    except ImportError as error:
        raise HomeharkError("training from scratch needs the train extra: pip install '.[train]'") from error
    clips = _checked(scoring.labelled_clips(data))
    dataset.require(clips, KINDS, FEWEST_CLIPS)
    sources = [
        prepare(clip, yamnet, np.random.default_rng([seed, index]))
        for index, clip in enumerate(watched(clips, "Reading clips"))
        if not is_held_out(clip)
    ]

    def learn(taught: Sequence[Source]) -> Network:
        rng = np.random.default_rng([seed, len(taught)])
        student = fit.fit(taught, steps, rng)
        embedder, learned = fit.export(student), [source.clip for source in taught]
        embed = load_embedder(embedder, out)
        return embedder, heads.new_head(*student.head(), embed, Lessons(taught, rng), learned)

    networks = [learn(_without(sources, tested)) for tested in in_folds(clips)]
    embedder, head = learn(sources)
    responses = measured_responses(data)
    margins, trials, scores = scoring.cross_validate(networks, clips, responses, seed)
    head = head._replace(margins=margins)
    held_out = [clip for clip in clips if is_held_out(clip)]
    with staged(embedder, head) as models:
        people = [clip for clip in held_out if clip.set == "sisfall_video" and clip.label == "fall"]
        trials += (real_falls := play(models, people, responses, seed))
    scores |= protocol.figures(real_falls)
    split = (
        f"{FOLDS} folds, split by group, each scored by a network that learned from the others, at "
        "thresholds set on the others' everyday scenes. Falls as recorded were scored by the final network, "
        "which takes its thresholds from all folds. "
        "The design was chosen while looking at the same folds and falls."
    )
    heads.save(out / "network", embedder, head)
    names = {clip.group if clip.set != "safe" else f"safe/{clip.path.name}" for clip in held_out}
    card = Card(
        summary="Falls and baby cries from log-mel: a convolutional network, taught in part by YAMNet.",
        data=[
            *credit_lines(source.clip for source in sources),
            "YAMNet, Google; Apache-2.0: soft labels; the unverified clips are model-labelled by it",
        ],
        split=split,
        scores={**scores, "held_out": sorted(names)},
        command=f"homehark train network CORPUS --teacher yamnet.tflite --steps {steps} --seed {seed}",
    )
    write_card(out / "network", card)
    write_report(report, "The sound network", split, trials)
    return scores


def _without(sources: Sequence[Source], clips: Sequence[Clip]) -> list[Source]:
    groups = {clip.group for clip in clips}
    return [source for source in sources if source.clip.group not in groups]


def _checked(clips: list[Clip]) -> list[Clip]:
    """Stop unless there is something to learn, and to score it on."""
    labels = {clip.label for clip in clips}
    if "other" not in labels or labels.isdisjoint(KINDS):
        found = " and ".join(sorted(labels))
        raise HomeharkError(f"only {found} clips: training needs fall or cry clips, and other clips too")
    dataset.require(clips, sorted(labels - {"unverified"}), FEWEST_CLIPS)
    for label in sorted(labels - {"unverified"}):
        if sum(any(clip.label == label for clip in fold) for fold in in_folds(clips)) < 2:
            raise HomeharkError(
                f"the {label} clips must come from two groups or more (babies, rooms or days)"
            )
    return clips
