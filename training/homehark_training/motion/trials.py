"""Recordings through the streaming path, by models that never saw their wearers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from homehark_classify.activity import ActivityClassifier
from homehark_classify.activity.model import Model
from homehark_features.activity.attitude import RATE_HZ
from homehark_shared.messages.activity import PLACEMENTS
from homehark_shared.messages.motion import Samples
from homehark_training.events import Event
from homehark_training.motion import augment, fit, network
from homehark_training.motion.corpus import Recording
from homehark_training.motion.examples import Examples
from homehark_training.motion.intake import settle
from homehark_training.motion.pipeline import describe, detect
from homehark_training.motion.takes import SYNONYMS, Take
from homehark_training.motion.train import Material
from homehark_training.sound.progress import watched

SHIPPED = "learnt evidence, full, dynamic"
WEAKENED, ROTATED, BASIC, UNSEEN_SET = "weakened", "rotated", "12.5 Hz, no gyroscope", "unseen set"
LEFT_OUT = "umafall"


@dataclass(frozen=True, eq=False)
class Trial:
    recording: Recording
    placement: str
    events: list[Event]


def run(material: Material, folds: int, seed: int) -> dict[str, list[Trial]]:
    """Trials of each estimator on the recordings as they are, and of the shipped design in each hardship."""
    people = sorted({take.subject for take in material.takes})
    fold_of = np.array([people.index(take.subject) % folds for take in material.takes])
    elsewhere = np.array([take.set != LEFT_OUT for take in material.takes])
    stranger = fit.fit_falls(
        material.impacts[elsewhere[material.impacts.takes]], np.random.default_rng([seed, 3])
    )
    trials = defaultdict(list)
    for fold in watched(range(folds), "Scoring each fold of people"):
        rng = np.random.default_rng([seed, 4, fold])
        steps, impacts = (rows[fold_of[rows.takes] != fold] for rows in (material.steps, material.impacts))
        model = fit.fit(steps, impacts, rng)
        rivals = dict(_estimators(model, steps[steps.placements == PLACEMENTS.index("waist")], rng))
        for index in np.flatnonzero(fold_of == fold):
            recording, take = material.recordings[index], material.takes[index]
            models = {SHIPPED: model} | (rivals if take.placement == "waist" else {})
            if take.placement == "waist" and take.set == LEFT_OUT:
                models[UNSEEN_SET] = replace(model, falls=stranger)
            plays = [(recording.samples, models)]
            plays += [(samples, {name: model}) for name, samples in _hardships(recording, take, rng)]
            for samples, judges in plays:
                vectors = list(describe(take.placement, settle([samples])))
                for name, judge in judges.items():
                    scores = map(ActivityClassifier(take.placement, model=judge).push, vectors)
                    trials[name].append(Trial(recording, take.placement, list(detect(scores))))
    return dict(trials)


def _estimators(model: Model, steps: Examples, rng: augment.Rng) -> Iterator[tuple[str, Model]]:
    """The slides' four under two discretisations, and the other ways to use the learnt evidence."""

    def static(dynamic: Model) -> Model:
        forgetful = np.tile(dynamic.network.prior, (len(dynamic.network.prior), 1))
        return replace(dynamic, network=replace(dynamic.network, transition=forgetful))

    for how in network.DISCRETISATIONS:
        for shape in ("naive", "full"):
            learnt = fit.fit_network(steps, None, rng, slides=how, naive=shape == "naive")
            dynamic = replace(model, network=network.compiled(*learnt))
            yield f"19 features by {how}, {shape}, static", static(dynamic)
            yield f"19 features by {how}, {shape}, dynamic", dynamic
    both = network.compiled(*fit.fit_network(steps, model.steps, rng, slides="entropy"))
    yield "19 features and evidence, full, dynamic", replace(model, network=both)
    yield "learnt evidence, full, static", static(model)


def _hardships(recording: Recording, take: Take, rng: augment.Rng) -> Iterator[tuple[str, Samples]]:
    if take.set in ("wisdm", "dsa"):
        return
    samples, time_s = recording.samples, np.arange(len(take.acc)) / RATE_HZ
    yield BASIC, Samples(time_s=time_s[::4], acc=take.acc[::4])
    turn = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    gyro = None if samples.gyro is None else samples.gyro @ turn
    yield ROTATED, Samples(time_s=samples.time_s, acc=samples.acc @ turn, gyro=gyro)
    if take.placement == "waist" and recording.label not in SYNONYMS and take.set != "hapt":
        acc = np.clip(augment.weakened(take.acc, 0.5, 0.3), -augment.TWO_G, augment.TWO_G)
        yield WEAKENED, Samples(time_s=time_s[::2], acc=acc[::2], gyro=take.gyro[::2])
