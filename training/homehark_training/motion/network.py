"""Learning the dynamic Bayesian network with pgmpy, and compiling its tables for the forward filter."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork, DynamicBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator
from pgmpy.structure_score import K2
from scipy.special import gammaln
from sklearn.tree import DecisionTreeClassifier

from homehark_classify.activity.network import Network
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.activity import ACTIVITIES

Discretisation = Literal["quantile", "entropy"]
DISCRETISATIONS: tuple[Discretisation, ...] = ("quantile", "entropy")
ACTIVITY = "activity"
STATES = 6
MAX_PARENTS = 3
"""Counting the activity."""
RESTARTS = 3


@dataclass(frozen=True, kw_only=True)
class Node:
    name: str
    column: int
    cuts: Floats


def cuts_of(values: Floats, labels: Array, how: Discretisation) -> Floats:
    """Where to cut a feature: into equally common states, or where the activities separate best."""
    if how == "quantile":
        return np.unique(np.quantile(values, np.arange(1, STATES) / STATES))
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=STATES, random_state=0)
    tree = tree.fit(values[:, None], labels).tree_
    return np.sort(tree.threshold[tree.feature >= 0])


class CooperHerskovits(K2):  # type: ignore[misc]
    """pgmpy's K2 score, counted with NumPy.

    That is far faster, and pgmpy 1.1 adds a bonus for every combination of parents that never occurs.
    """

    def __init__(self, table: pd.DataFrame, states: dict[str, list[int]]) -> None:
        super().__init__(table, state_names=states)
        self._columns = {name: table[name].to_numpy(np.int64) for name in table}

    def _local_score(self, variable: str, parents: tuple[str, ...]) -> float:
        names = (*parents, variable)
        sizes = [len(self.state_names[name]) for name in names]
        cells = np.ravel_multi_index([self._columns[name] for name in names], sizes)
        counts = np.bincount(cells, minlength=int(np.prod(sizes))).reshape(-1, sizes[-1])
        return float(
            gammaln(counts + 1).sum() + (gammaln(sizes[-1]) - gammaln(counts.sum(1) + sizes[-1])).sum()
        )


def learn(
    inputs: Floats, labels: Array, pairs: Array, nodes: list[Node], *, naive: bool, rng: np.random.Generator
) -> DynamicBayesianNetwork:
    """The two-slice network, from (n, columns) inputs, their activities, and (m, 2) activities in a row."""
    states = {node.name: list(range(len(node.cuts) + 1)) for node in nodes}
    states[ACTIVITY] = states["before"] = list(range(len(ACTIVITIES)))
    columns = {node.name: np.searchsorted(node.cuts, inputs[:, node.column]) for node in nodes}
    table = pd.DataFrame(columns | {ACTIVITY: labels})
    edges = [(ACTIVITY, node.name) for node in nodes]
    if not naive:
        score = CooperHerskovits(table, {name: states[name] for name in table})
        edges = _pruned(_search(table, edges, score, rng), score)
    tables = _parameters(edges, table, states)
    sequence = pd.DataFrame(pairs, columns=["before", ACTIVITY])
    moves = _parameters([("before", ACTIVITY)], sequence, states)[ACTIVITY]

    network = DynamicBayesianNetwork([((a, 0), (b, 0)) for a, b in edges] + [((ACTIVITY, 0), (ACTIVITY, 1))])
    for name, cpd in tables.items():
        for now in (0, 1):
            source = moves if (name, now) == (ACTIVITY, 1) else cpd
            parents = [
                (ACTIVITY, 0) if parent == "before" else (parent, now) for parent in source.variables[1:]
            ]
            sizes = source.cardinality.tolist()
            network.add_cpds(TabularCPD((name, now), sizes[0], source.get_values(), parents, sizes[1:]))
    return network


def _search(table: pd.DataFrame, required: list[tuple[str, str]], score: K2, rng: np.random.Generator) -> DAG:
    """The best of several hill climbs: one from the naive network, the others from random ones."""
    names, found = [name for _, name in required], []
    for restart in range(RESTARTS):
        start, order = DAG(required), [names[i] for i in rng.permutation(len(names))]
        if restart:
            start.add_edges_from([(order[rng.integers(i)], order[i]) for i in range(1, len(order))])
        search = HillClimbSearch(
            scoring_method=score,
            start_dag=start,
            max_indegree=MAX_PARENTS,
            expert_knowledge=ExpertKnowledge(required_edges=required),
            return_type="dag",
            show_progress=False,
        )
        found.append(search.fit(table).causal_graph_)
    return max(found, key=score.score)


def _pruned(graph: DAG, score: K2) -> list[tuple[str, str]]:
    """The activity's Markov blanket, once the edges from it that explain nothing are cut."""
    for name in list(graph.successors(ACTIVITY)):
        others = tuple(parent for parent in graph.get_parents(name) if parent != ACTIVITY)
        if score.local_score(name, others) > score.local_score(name, (ACTIVITY, *others)):
            graph.remove_edge(ACTIVITY, name)
    blanket = {ACTIVITY, *graph.get_markov_blanket(ACTIVITY)}
    return sorted((a, b) for a, b in graph.edges if a in blanket and b in blanket)


def _parameters(
    edges: list[tuple[str, str]], table: pd.DataFrame, states: dict[str, list[int]]
) -> dict[str, TabularCPD]:
    model = DiscreteBayesianNetwork(edges)
    estimator = DiscreteBayesianEstimator(
        {name: states[name] for name in model}, "dirichlet", pseudo_counts=1
    )
    return {cpd.variable: cpd for cpd in estimator.fit(model, table[list(model)]).parameters_}


def compiled(network: DynamicBayesianNetwork, nodes: list[Node]) -> Network:
    tables = {cpd.variable[0]: cpd for cpd in network.cpds if cpd.variable[1] == 0}
    (moves,) = (cpd for cpd in network.cpds if tuple(cpd.variable) == (ACTIVITY, 1))
    nodes = [node for node in nodes if node.name in tables]
    places = {node.name: place for place, node in enumerate(nodes)}
    cuts = np.full((len(nodes), max(len(node.cuts) for node in nodes)), np.inf)
    strides, blocks = np.zeros((len(nodes), len(nodes)), int), []
    for place, node in enumerate(nodes):
        cuts[place, : len(node.cuts)] = node.cuts
        names = [variable[0] for variable in tables[node.name].variables]
        if ACTIVITY not in names:  # It matters only as another node's parent.
            blocks.append(np.zeros((1, len(ACTIVITIES))))
            continue
        values = np.moveaxis(tables[node.name].values, names.index(ACTIVITY), -1)
        names.remove(ACTIVITY)
        for axis, name in enumerate(names):
            strides[places[name], place] = np.prod(values.shape[axis + 1 : -1])
        blocks.append(np.log(values).reshape(-1, len(ACTIVITIES)))
    return Network(
        columns=np.array([node.column for node in nodes]),
        cuts=cuts,
        strides=strides,
        offsets=np.cumsum([0, *map(len, blocks[:-1])]),
        table=np.concatenate(blocks),
        prior=tables[ACTIVITY].values,
        transition=np.ascontiguousarray(moves.values.T),
    )
