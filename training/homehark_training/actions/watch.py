"""The shipped watch model: trained on wisdm and a little of weda, and scored on people whom it never saw."""

import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from homehark_classify.actions.classifier import verdict
from homehark_classify.actions.judges import WATCH_FILE, WatchJudge, WatchModel
from homehark_classify.store import Card, write_card
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import STEP_S
from homehark_training.actions.scoring import Tally
from homehark_training.actions.sets import WEDA_CREDIT, WISDM_CREDIT, dsa_wrists, weda, wisdm
from homehark_training.actions.takes import Take
from homehark_training.actions.watch_batches import Batches

FOLDS = 4
BOUT_STEPS = 30
ALONE, OTHER_WRIST, NO_GYRO, IN_A_ROW, WEDA, DSA = CONDITIONS = (
    "wisdm, each recording alone",
    "wisdm, mirrored as on the other wrist",
    "wisdm, without the gyroscope",
    "wisdm, another action every minute",
    "weda, 4 of the actions",
    "dsa's wrists, 5 of the actions, a device never trained on",
)
MIRROR = np.array([-1, 1, 1, 1, -1, -1], np.float32)
ACC_ONLY = np.array([1, 1, 1, 0, 0, 0], np.float32)


def score(corpus: Path, seed: int) -> dict[str, Tally]:
    return _score(wisdm(corpus), weda(corpus), dsa_wrists(corpus), seed)


def train(corpus: Path, models: Path, seed: int) -> dict[str, Tally]:
    main, extra = wisdm(corpus), weda(corpus)
    scores = _score(main, extra, dsa_wrists(corpus), seed)
    folder = models / "watch"
    folder.mkdir(parents=True, exist_ok=True)
    _fit(main + extra, folder, seed)
    card = Card(
        summary="Daily actions from a watch on the dominant hand. wisdm's four kinds of eating are one "
        "action, and its folding of clothes is `housework`. Its wearers did each action on request.",
        data=[WISDM_CREDIT, WEDA_CREDIT],
        split=f"{FOLDS} folds of people; every 2 s step is scored, `unknown` as wrong. The design was chosen "
        "while looking at the first fold. The shipped network was then trained on everyone.",
        scores={condition: tally.for_card() for condition, tally in scores.items()},
        command=f"homehark train watch CORPUS --seed {seed} --out services/classify/homehark_classify/models",
    )
    write_card(folder, card)
    return scores


def _score(main: list[Take], extra: list[Take], foreign: list[Take], seed: int) -> dict[str, Tally]:
    scores = {condition: Tally() for condition in CONDITIONS}
    for fold in range(FOLDS):
        new, new_extra, new_foreign = (_fold(takes, fold) for takes in (main, extra, foreign))
        with tempfile.TemporaryDirectory() as folder:
            known = [take for take in main + extra if take not in new and take not in new_extra]
            judge = partial(WatchJudge, _fit(known, Path(folder), seed))
        scores[ALONE].stream(new, judge)
        scores[OTHER_WRIST].stream((_scaled(take, MIRROR) for take in new), judge)
        scores[NO_GYRO].stream((_scaled(take, ACC_ONLY) for take in new), judge)
        for person in sorted({take.person for take in new}):
            _in_a_row([take for take in new if take.person == person], judge(), scores[IN_A_ROW], seed)
        scores[WEDA].stream(new_extra, judge)
        scores[DSA].stream(new_foreign, judge)
    return scores


def _fold(takes: list[Take], fold: int) -> list[Take]:
    people = sorted({take.person for take in takes})
    if len(people) < FOLDS:
        raise HomeharkError(f"scoring the watch model needs at least {FOLDS} people in each set")
    return [take for take in takes if take.person in people[fold::FOLDS]]


def _fit(takes: list[Take], folder: Path, seed: int) -> WatchModel:
    try:
        from homehark_training.actions.watch_network import fit
    except ImportError as error:
        raise HomeharkError("training the watch model needs torch: pip install 'homehark[train]'") from error
    actions = sorted({take.label for take in takes})
    fit(Batches(takes, actions, seed), actions, folder / WATCH_FILE, seed)
    return WatchModel(folder)


def _scaled(take: Take, factors: Floats) -> Take:
    return Take(
        take.person,
        take.label,
        [replace(step, watch=np.asarray(step.watch) * factors) for step in take.steps],
    )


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
