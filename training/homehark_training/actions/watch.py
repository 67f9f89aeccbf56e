"""The shipped watch model: trained on wisdm, and scored on people whom it never saw."""

import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from homehark_classify.actions.classifier import verdict
from homehark_classify.actions.judges import WATCH_FILE, WatchJudge, WatchModel
from homehark_classify.store import Card, write_card
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import STEP_S
from homehark_training.actions.scoring import Tally
from homehark_training.actions.sets import WISDM_CREDIT, weda, wisdm
from homehark_training.actions.takes import Take
from homehark_training.actions.watch_batches import Batches

FOLDS = 4
BOUT_STEPS = 30
ALONE, OTHER_WRIST, NO_GYRO, IN_A_ROW = CONDITIONS = (
    "each recording alone",
    "mirrored, as on the other wrist",
    "without the gyroscope",
    "another action every minute",
)
OTHER_WATCH = "another watch (weda), trained on all of wisdm"
MIRROR = np.array([-1, 1, 1, 1, -1, -1], np.float32)


def score(takes: list[Take], seed: int) -> dict[str, Tally]:
    people = sorted({take.person for take in takes})
    if len(people) < FOLDS:
        raise HomeharkError(f"scoring the watch model needs at least {FOLDS} people")
    scores = {condition: Tally() for condition in CONDITIONS}
    for fold in range(FOLDS):
        left_out = people[fold::FOLDS]
        with tempfile.TemporaryDirectory() as folder:
            model = _fit([take for take in takes if take.person not in left_out], Path(folder), seed)
        new = [take for take in takes if take.person in left_out]
        judge = partial(WatchJudge, model)
        scores[ALONE].stream(new, judge)
        scores[OTHER_WRIST].stream((_scaled(take, MIRROR) for take in new), judge)
        scores[NO_GYRO].stream((_scaled(take, np.repeat(np.float32([1, 0]), 3)) for take in new), judge)
        for person in left_out:
            _in_a_row([take for take in new if take.person == person], judge(), scores[IN_A_ROW], seed)
    return scores


def train(corpus: Path, models: Path, seed: int) -> dict[str, Tally]:
    takes, other = wisdm(corpus), weda(corpus)
    scores = score(takes, seed)
    folder = models / "watch"
    folder.mkdir(parents=True, exist_ok=True)
    scores[OTHER_WATCH] = Tally()
    scores[OTHER_WATCH].stream(other, partial(WatchJudge, _fit(takes, folder, seed)))
    card = Card(
        summary="Daily actions from a watch on the dominant hand. wisdm's four kinds of eating are one "
        "action, and its folding of clothes is `housework`. Its wearers did each action on request.",
        data=[WISDM_CREDIT],
        split=f"{FOLDS} folds of people; every 2 s step is scored, `unknown` as wrong. The design was chosen "
        "while looking at the first fold. The shipped network was then trained on everyone.",
        scores={condition: tally.for_card() for condition, tally in scores.items()},
        command=f"homehark train watch CORPUS --seed {seed} --out services/classify/homehark_classify/models",
    )
    write_card(folder, card)
    return scores


def _fit(takes: list[Take], folder: Path, seed: int) -> WatchModel:
    try:
        from homehark_training.actions.watch_network import fit
    except ImportError as error:
        raise HomeharkError("training the watch model needs torch: pip install 'homehark[train]'") from error
    actions = sorted({take.label for take in takes})
    fit(Batches(takes, actions, seed), actions, folder / WATCH_FILE, seed)
    return WatchModel(folder)


def _scaled(take: Take, factors: np.ndarray) -> Take:
    return Take(take.person, take.label, [replace(step, watch=step.watch * factors) for step in take.steps])


def _in_a_row(takes: list[Take], judge: WatchJudge, tally: Tally, seed: int) -> None:
    """One stream of a person's recordings, cut up and shuffled, so that slowness to change counts."""
    bouts = [
        (take.label, take.steps[start : start + BOUT_STEPS])
        for take in takes
        for start in range(0, len(take.steps), BOUT_STEPS)
    ]
    clock = count(STEP_S, STEP_S)
    for index in np.random.default_rng(seed).permutation(len(bouts)):
        label, steps = bouts[index]
        timed = [replace(step, end_s=next(clock)) for step in steps]
        tally.add([label] * len(steps), [verdict(step, [judge.opinion(step)]).action for step in timed])
