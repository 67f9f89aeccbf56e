"""A dynamic Bayesian network over activities, compiled to one table and a forward filter."""

from dataclasses import dataclass

import numpy as np

from homehark_shared.arrays import Array, Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Network:
    """Activity is a parent of every node, and every node is observed, so inference is a look-up per node."""

    columns: Array
    """(nodes,) which input each node observes."""
    cuts: Floats
    """(nodes, most cuts) where each input passes into its next state; padded with infinity."""
    strides: Array
    """(nodes, nodes): states times this, plus `offsets`, is each node's row of `table`."""
    offsets: Array
    table: Floats
    """(rows, activities) log P(node's state | its parents' states, activity)."""
    prior: Floats
    """(activities,)."""
    transition: Floats
    """(activities, activities) P(column's activity | row's activity a step before)."""

    def states(self, inputs: Floats) -> Array:
        return np.asarray((inputs[:, self.columns, None] > self.cuts).sum(axis=2))

    def likelihood(self, inputs: Floats) -> Floats:
        """(n, activities) P(inputs | activity), up to a factor per step."""
        logs = self.table[self.states(inputs) @ self.strides + self.offsets].sum(axis=1)
        return np.asarray(np.exp(logs - logs.max(axis=1, keepdims=True)))


class ForwardFilter:
    """The slides' grid filter: predict with the transition table, weigh by the likelihood, normalise."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._expected = network.prior

    def push(self, inputs: Floats) -> Floats:
        """(n, activities) P(activity | every input so far)."""
        beliefs = self._network.likelihood(inputs)
        expected, transition = self._expected, self._network.transition
        for belief in beliefs:
            total = belief.dot(expected)
            belief *= expected
            belief /= total
            expected = belief.dot(transition)
        self._expected = expected
        return beliefs
