import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import DBNInference
from pgmpy.structure_score import K2

from homehark_classify.activity.network import ForwardFilter
from homehark_shared.messages.activity import ACTIVITIES
from homehark_training.motion import network
from homehark_training.motion.network import ACTIVITY, Node


def edges_of(model):
    return [(a[0], b[0]) for a, b in model.get_intra_edges(0)]


@pytest.fixture(scope="module")
def data():
    """`a` and `c` show the activity, `b` follows `a` as well, and `noise` shows nothing."""
    rng = np.random.default_rng(0)
    labels = np.repeat(rng.integers(len(ACTIVITIES), size=1200), 10)
    inputs = rng.normal(size=(len(ACTIVITIES), 4))[labels] * [1, 1, 1, 0] + rng.normal(size=(len(labels), 4))
    inputs[:, 1] += 2 * inputs[:, 0]
    names = ["a", "b", "c", "noise"]
    nodes = [
        Node(name=name, column=i, cuts=network.cuts_of(inputs[:, i], labels, "quantile")[: 5 - i])
        for i, name in enumerate(names)
    ]
    return inputs, labels, np.column_stack([labels[:-1], labels[1:]]), nodes


@pytest.fixture(scope="module", params=["naive", "full"])
def learnt(request, data):
    return request.param, network.learn(*data, naive=request.param == "naive", rng=np.random.default_rng(0))


def test_the_search_finds_the_dependence_and_prunes_the_noise(learnt):
    shape, model = learnt
    edges = set(edges_of(model))
    others = {frozenset(edge) for edge in edges if ACTIVITY not in edge}
    assert {(ACTIVITY, "a"), (ACTIVITY, "b"), (ACTIVITY, "c")} <= edges
    assert others == ({frozenset("ab")} if shape == "full" else set())
    assert ((ACTIVITY, "noise") in edges) == (shape == "naive")


def test_the_compiled_filter_equals_pgmpys_own_inference(learnt, data):
    (_, model), inputs, nodes = learnt, data[0][5:13], data[3]
    kept = {name for edge in edges_of(model) for name in edge}
    seen = {
        (node.name, step): int(np.searchsorted(node.cuts, row[node.column]))
        for node in nodes
        if node.name in kept
        for step, row in enumerate(inputs)
    }
    asked = [(ACTIVITY, step) for step in range(len(inputs))]
    # One at a time: asked for several slices at once, pgmpy 1.1 disturbs its own messages.
    theirs = {
        variable: DBNInference(model).forward_inference(
            [variable], {k: v for k, v in seen.items() if k[1] <= variable[1]}
        )[variable]
        for variable in asked
    }
    ours = ForwardFilter(network.compiled(model, nodes))
    beliefs = np.concatenate([ours.push(inputs[:5]), ours.push(inputs[5:])])
    np.testing.assert_allclose(beliefs, [theirs[variable].values for variable in asked], atol=1e-12)


def test_the_fast_score_is_pgmpys_k2():
    table = pd.DataFrame(np.random.default_rng(0).integers(3, size=(600, 3)), columns=["x", "y", "z"])
    ours = network.CooperHerskovits(table, {name: [0, 1, 2] for name in table})
    for parents in [(), ("y",), ("z", "y")]:
        assert ours.local_score("x", parents) == pytest.approx(K2(table).local_score("x", parents))


def test_entropy_cuts_where_activities_part_and_quantiles_cut_evenly():
    values = np.arange(600.0)
    assert network.cuts_of(values, values >= 10, "entropy") == [9.5]
    assert set(np.bincount(np.searchsorted(network.cuts_of(values, values >= 10, "quantile"), values))) == {
        100
    }
