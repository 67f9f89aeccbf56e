"""Examples to a model: the evidence perceptron, the network over it, and the fall perceptron."""

import warnings

import numpy as np
from pgmpy.models import DynamicBayesianNetwork
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from homehark_classify.activity.model import EVIDENCE, Model, Perceptron, with_evidence
from homehark_features.activity.steps import SLIDES
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.activity import ACTIVITIES, PLACEMENTS
from homehark_training.motion import network
from homehark_training.motion.augment import Rng
from homehark_training.motion.examples import Examples
from homehark_training.motion.network import Discretisation, Node
from homehark_training.motion.takes import UNKNOWN

_SCHEDULE = ((2e-3, 5), (6e-4, 3), (1.5e-4, 2))
"""Learning rates, and the passes made at each."""
_FALL_LOG_ODDS = 2.5
"""The threshold. Falls are far commoner among the examples than in life."""
_RELUCTANCE = {"getting_up": 2.5, "getting_down": 2.5, "falling": 2.5, "jumping": 0.5, "running": 0.8}
"""Log odds against activities that the corpus has far more of than a day does."""
_STEP_ROWS = 350_000
_NETWORK_ROWS = 40_000


def fit(steps: Examples, impacts: Examples, rng: Rng) -> Model:
    evidence = fit_evidence(steps, rng)
    learnt, nodes = fit_network(steps, evidence, rng)
    return Model(steps=evidence, network=network.compiled(learnt, nodes), falls=fit_falls(impacts, rng))


def fit_evidence(steps: Examples, rng: Rng) -> Perceptron:
    evidence = _perceptron(steps[_balanced(steps, _STEP_ROWS, rng)], (128, 64), 0.03, rng)
    evidence.layers[-1][-1] -= [_RELUCTANCE.get(activity, 0) for activity in ACTIVITIES]
    return evidence


def fit_falls(impacts: Examples, rng: Rng) -> Perceptron:
    falls = _perceptron(impacts, (128, 64), 0.03, rng)
    falls.layers[-1][-1] -= _FALL_LOG_ODDS
    return falls


def fit_network(
    steps: Examples,
    evidence: Perceptron | None,
    rng: Rng,
    *,
    slides: tuple[str, ...] = (),
    how: Discretisation = "entropy",
    naive: bool = False,
) -> tuple[DynamicBayesianNetwork, list[Node]]:
    """A network over the perceptron's evidence, the named features of the slides, or both."""
    pairs = np.column_stack([steps.earlier, steps.labels])[steps.earlier != UNKNOWN]
    steps = steps[_balanced(steps, _NETWORK_ROWS, rng)]
    logits = np.zeros((len(steps.labels), len(ACTIVITIES)), np.float32)
    for index, placement in enumerate(PLACEMENTS if evidence else ()):
        rows = steps.placements == index
        logits[rows] = evidence.logits(steps.features[rows], placement) if evidence else 0
    inputs = with_evidence(logits, steps.features)
    nodes = []
    if evidence:
        each = np.arange(len(ACTIVITIES) - 1) + 0.5
        cuts = (each, each, np.array([0.7, 1.5, 2.5, 4.0]))
        nodes = [Node(name=name, column=i, cuts=cuts[i]) for i, name in enumerate(EVIDENCE)]
    for name in slides:
        column = len(EVIDENCE) + SLIDES.index(name)
        nodes.append(
            Node(name=name, column=column, cuts=network.cuts_of(inputs[:, column], steps.labels, how))
        )
    return network.learn(inputs, steps.labels, pairs, nodes, naive=naive, rng=rng), nodes


def _balanced(steps: Examples, count: int, rng: Rng) -> Array:
    """Rows drawn so that rare activities and placements count for more, but not for as much as common ones."""
    groups = steps.placements * len(ACTIVITIES) + steps.labels
    weights = np.bincount(groups)[groups] ** -0.4
    return rng.choice(len(groups), min(count, len(groups)), p=weights / weights.sum())


def _perceptron(examples: Examples, widths: tuple[int, int], decay: float, rng: Rng) -> Perceptron:
    inputs = np.hstack([examples.features, np.eye(len(PLACEMENTS), dtype=np.float32)[examples.placements]])
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + 1e-2
    inputs = (inputs - mean) / scale
    seed = np.random.RandomState(rng.integers(2**31))
    learner = MLPClassifier(widths, alpha=decay, batch_size=256, warm_start=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, passes in _SCHEDULE:
            learner.set_params(learning_rate_init=rate, max_iter=passes).fit(inputs, examples.labels)
    weights: list[Floats] = [learner.coefs_[0] / scale[:, None], *learner.coefs_[1:]]
    biases = [learner.intercepts_[0] - mean @ weights[0], *learner.intercepts_[1:]]
    layers = [np.vstack(pair) for pair in zip(weights, biases, strict=True)]
    # Weight decay leaves unused weights so tiny that processors handle them a hundred times slower.
    return Perceptron([np.where(np.abs(layer) > 1e-8, layer, 0).astype(np.float32) for layer in layers])
