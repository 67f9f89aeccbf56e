"""The paper's experiment: nine treatments by four classifiers, in two folds that mix people."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from homehark_classify.actions.examples import ExampleModel
from homehark_shared.errors import HomeharkError
from homehark_training.actions.fitting import gather
from homehark_training.actions.scoring import Tally
from homehark_training.actions.takes import Take

TREATMENTS = {
    ("A", "sbf"): {"acc"},
    ("magXYZ", "sbf"): {"magnitude"},
    ("A + magXYZ", "sbf"): {"acc", "magnitude"},
    ("L", "hlf1"): {"counts"},
    ("L", "hlf2"): {"durations"},
    ("L", "hlf1 + hlf2"): {"counts", "durations"},
    ("L", "sbf"): {"angles"},
    ("L", "hlf1 + hlf2 + sbf"): {"counts", "durations", "angles"},
    ("A + magXYZ + L", "hlf1 + hlf2 + sbf"): {"acc", "magnitude", "counts", "durations", "angles"},
}
"""The paper's data and features, and the kinds of feature group that they are here."""
SHUFFLES = 10


def classifiers(seed: int) -> dict[str, Any]:
    """Its SVM has a polynomial kernel of degree 1, which is a linear one."""
    return {
        "NB": GaussianNB(var_smoothing=1e-4),  # Many counts are always zero within an action.
        "KNN": KNeighborsClassifier(1),
        "SVM": SVC(kernel="linear"),
        "RF": RandomForestClassifier(random_state=seed),
    }


def paper_table(takes: list[Take], seed: int) -> dict[tuple[str, str], dict[str, Tally]]:
    """Without the treatments that need joint angles, if the takes have none."""
    examples = gather(_instances(takes))
    done = np.array(examples.actions)[examples.labels]
    table = {}
    for treatment, kinds in TREATMENTS.items():
        groups = {name: values for name, values in examples.groups.items() if name.partition(".")[2] in kinds}
        if {name.partition(".")[2] for name in groups} != kinds:
            continue
        features = np.hstack(list(groups.values()))
        table[treatment] = {name: Tally() for name in classifiers(seed)}
        for known, new in _folds(done.tolist(), seed):
            for name, classifier in classifiers(seed).items():
                fitted = make_pipeline(MinMaxScaler(), classifier).fit(features[known], done[known])
                table[treatment][name].add(done[new].tolist(), fitted.predict(features[new]).tolist())
    return table


def mixed_people(takes: list[Take], seed: int) -> Tally:
    """The product's classifier in the same experiment, over several shuffles."""
    instances, tally = _instances(takes), Tally()
    for shuffle in range(SHUFFLES):
        for known, new in _folds([take.label for take in instances], seed + shuffle):
            model = ExampleModel(gather(instances[index] for index in known))
            for take in (instances[index] for index in new):
                judged = model.judge(take.steps[0].features)
                tally.add([take.label], [model.actions[judged[0].argmax()] if judged else ""])
    return tally


def _instances(takes: list[Take]) -> list[Take]:
    return [replace(take, steps=[step], settling=0) for take in takes for step in take.instances]


def _folds(labels: list[str], seed: int) -> Iterator[Any]:
    if labels.count(rarest := min(set(labels), key=labels.count)) < 2:
        raise HomeharkError(f"there is too little of '{rarest}' to make two folds")
    yield from StratifiedKFold(2, shuffle=True, random_state=seed).split(labels, labels)
