"""A corpus to the activity model and its card."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from homehark_classify import store
from homehark_classify.activity.model import NAME
from homehark_shared.errors import HomeharkError
from homehark_training.motion import corpus
from homehark_training.motion.examples import Examples, impact_examples, step_examples
from homehark_training.motion.fit import fit
from homehark_training.motion.takes import PLACEMENT_OF, Take, take_of

log = logging.getLogger(__name__)

CREDITS = {
    "sisfall": "SisFall, Sucerquia et al. 2017, with fall times from its enhanced copy; terms not stated",
    "hapt": "HAPT, Reyes-Ortiz et al. 2016; cite, non-commercial",
    "umafall": "UMAFall, Casilari et al. 2017; terms not stated",
    "mobifall": "MobiFall, Vavoulas et al.; terms not stated",
    "motionsense": "MotionSense, Malekzadeh et al.; MIT",
    "weda": "WEDA-FALL, Marques; terms not stated",
    "wisdm": "WISDM, Weiss 2019; terms not stated",
    "dsa": "Daily and Sports Activities, Barshan and Altun; terms not stated",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Material:
    """A corpus, ready to learn from. `takes[i]` is `recordings[i]`."""

    recordings: list[corpus.Recording]
    takes: list[Take]
    steps: Examples
    impacts: Examples


def prepare(folder: Path, seed: int) -> Material:
    recordings, takes = [], []
    for name in corpus.sets(folder):
        for recording in corpus.load(folder, name):
            try:
                if recording.sensor in PLACEMENT_OF:
                    takes.append(take_of(recording))
                    recordings.append(recording)
            except HomeharkError as error:
                log.warning("left out %s (%s): %s", recording.name, recording.sensor, error)
    steps = step_examples(takes, np.random.default_rng([seed, 0]))
    impacts = impact_examples(takes, np.random.default_rng([seed, 1]))
    return Material(recordings=recordings, takes=takes, steps=steps, impacts=impacts)


def train(material: Material, out: Path, seed: int, scores: dict[str, Any]) -> Path:
    """Learn from everyone, and return the model's folder. `scores` are for the card."""
    folder = out / NAME
    fit(material.steps, material.impacts, np.random.default_rng([seed, 2])).save(folder)
    card = store.Card(
        summary="Nine activities and falls from one sensor at the waist, chest, pocket or wrist. Where a "
        "set does not time its activities, the times that were learnt from are model-labelled. "
        "Not a medical device.",
        data=[CREDITS.get(name, name) for name in sorted({take.set for take in material.takes})],
        split="This model saw everyone. Scores are pooled over folds of people, each scored by a model "
        "trained without them; the design and the thresholds were chosen while looking at the same people.",
        scores=scores,
        command=f"homehark train activity CORPUS --seed {seed}" + " --score" * bool(scores),
    )
    store.write_card(folder, card)
    return folder
