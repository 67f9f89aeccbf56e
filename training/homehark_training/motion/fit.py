"""Examples to a model: the evidence perceptron, the network over it, and the fall perceptron."""

import warnings

import numpy as np
from pgmpy.models import DynamicBayesianNetwork
from scipy.linalg import block_diag
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from homehark_classify.activity.model import EVIDENCE, Model, Perceptron, with_evidence
from homehark_features.activity.steps import SLIDES
from homehark_shared.arrays import Array, Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.activity import ACTIVITIES, PLACEMENTS
from homehark_training.motion import network
from homehark_training.motion.augment import Rng
from homehark_training.motion.examples import Examples
from homehark_training.motion.network import Discretisation, Node
from homehark_training.motion.takes import UNKNOWN

_FALL_LOG_ODDS = {"waist": 1.0, "chest": 1.0, "pocket": 3.5, "wrist": 3.3}
"""The thresholds. A thigh, and a hand even more, move as in a fall far oftener than the trunk does."""
_RELUCTANCE = {"getting_up": 3.5, "getting_down": 3.5, "falling": 2.5, "jumping": 0.5, "running": 0.8}
"""Log odds against activities that the examples have far more of than a day does."""
_JUMP_LOG_ODDS = 1.8
"""More of the same, taken off once the network is learnt, as its tables would otherwise make up for it."""
_SURENESS = np.array([0.7, 1.5, 2.5, 4.0])
_SCHEDULE = ((2e-3, 5), (6e-4, 3), (1.5e-4, 2))
"""Learning rates, and the passes made at each."""
_STEP_ROWS = 350_000
_NETWORK_ROWS = 40_000


def fit(steps: Examples, impacts: Examples, rng: Rng) -> Model:
    evidence, falls = fit_evidence(steps, rng), fit_falls(impacts, rng)
    learnt = network.compiled(*fit_network(steps, evidence, rng))
    evidence.layers[-1][-1, ACTIVITIES.index("jumping")] -= _JUMP_LOG_ODDS
    return Model(steps=evidence, network=learnt, falls=falls)


def fit_evidence(steps: Examples, rng: Rng) -> Perceptron:
    steps = steps[_balanced(steps, _STEP_ROWS, rng)]
    if missing := [name for index, name in enumerate(ACTIVITIES) if index not in steps.labels]:
        raise HomeharkError(f"there is too little to learn from: no example of {', '.join(missing)}")
    layers = _layers(steps, 0.03, int(rng.integers(2**31)))
    layers[-1][-1] -= [_RELUCTANCE.get(activity, 0) for activity in ACTIVITIES]
    return Perceptron(layers)


def fit_falls(impacts: Examples, rng: Rng) -> Perceptron:
    """The mean of three perceptrons, written as one. Zero log odds is each placement's threshold."""
    if impacts.labels.all() or not impacts.labels.any():
        raise HomeharkError("there is too little to learn from: it takes both falls and other jolts")
    members = [_layers(impacts, decay, int(rng.integers(2**31))) for decay in (0.02, 0.03, 0.06)]
    firsts, middles, lasts = zip(*members, strict=True)
    # One more unit in each layer carries the placement's threshold to the output.
    threshold = np.zeros((len(firsts[0]), 1))
    threshold[-1 - len(PLACEMENTS) : -1, 0] = [_FALL_LOG_ODDS[placement] for placement in PLACEMENTS]
    layers = [
        np.hstack([*firsts, threshold]),
        np.vstack(
            [block_diag(*(one[:-1] for one in middles), 1), np.hstack([*(one[-1] for one in middles), 0])]
        ),
        np.vstack([*(one[:-1] / len(members) for one in lasts), -1, np.mean([one[-1] for one in lasts])]),
    ]
    return Perceptron([layer.astype(np.float32) for layer in layers])


def fit_network(
    steps: Examples,
    evidence: Perceptron | None,
    rng: Rng,
    *,
    slides: Discretisation | None = None,
    naive: bool = False,
) -> tuple[DynamicBayesianNetwork, list[Node]]:
    """A network over the perceptron's evidence, the slides' features cut in the given way, or both."""
    pairs = np.column_stack([steps.earlier, steps.labels])[steps.earlier != UNKNOWN]
    steps = steps[_balanced(steps, _NETWORK_ROWS, rng)]
    logits, nodes = np.zeros((len(steps.labels), len(ACTIVITIES)), np.float32), []
    if evidence:
        for index, placement in enumerate(PLACEMENTS):
            rows = steps.placements == index
            logits[rows] = evidence.logits(steps.features[rows], placement)
        each = np.arange(len(ACTIVITIES) - 1) + 0.5
        for column, (name, cuts) in enumerate(zip(EVIDENCE, (each, each, _SURENESS), strict=True)):
            nodes.append(Node(name=name, column=column, cuts=cuts))
    inputs = with_evidence(logits, steps.features)
    if slides:
        for column, name in enumerate(SLIDES, len(EVIDENCE)):
            nodes.append(
                Node(name=name, column=column, cuts=network.cuts_of(inputs[:, column], steps.labels, slides))
            )
    return network.learn(inputs, steps.labels, pairs, nodes, naive=naive, rng=rng), nodes


def _balanced(steps: Examples, count: int, rng: Rng) -> Array:
    """Rows drawn so that rare activities and placements count for more, though less than common ones."""
    groups = steps.placements * len(ACTIVITIES) + steps.labels
    weights = np.bincount(groups)[groups] ** -0.4
    return rng.choice(len(groups), min(count, len(groups)), p=weights / weights.sum())


def _layers(examples: Examples, decay: float, seed: int) -> list[Floats]:
    inputs = np.hstack([examples.features, np.eye(len(PLACEMENTS), dtype=np.float32)[examples.placements]])
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + 1e-2
    inputs = (inputs - mean) / scale
    state = np.random.RandomState(seed)
    learner = MLPClassifier(
        (128, 64), alpha=decay, batch_size=min(256, len(inputs)), warm_start=True, random_state=state
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, passes in _SCHEDULE:
            learner.set_params(learning_rate_init=rate, max_iter=passes).fit(inputs, examples.labels)
    weights: list[Floats] = [learner.coefs_[0] / scale[:, None], *learner.coefs_[1:]]
    biases = [learner.intercepts_[0] - mean @ weights[0], *learner.intercepts_[1:]]
    layers = [np.vstack(pair) for pair in zip(weights, biases, strict=True)]
    # Weight decay leaves unused weights so tiny that processors handle them a hundred times slower.
    return [np.where(np.abs(layer) > 1e-8, layer, 0).astype(np.float32) for layer in layers]
