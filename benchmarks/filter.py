"""CPU time of the compiled forward filter beside pgmpy's inference, and of the whole motion path."""

import time
from collections.abc import Callable

import numpy as np
from pgmpy.inference import DBNInference
from threadpoolctl import threadpool_limits

from homehark_capture.simulated_wearer import simulate
from homehark_classify.activity.network import ForwardFilter
from homehark_shared.messages.activity import ACTIVITIES
from homehark_shared.messages.motion import Samples
from homehark_training.motion import network
from homehark_training.motion.pipeline import MotionPipeline

STEPS = 40


def cpu_s(work: Callable[[], object]) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def compare(count: int, *, with_pgmpy: bool) -> None:
    """A network of `count` observed nodes, learnt from made-up data: only its size matters here."""
    rng = np.random.default_rng(0)
    labels = np.repeat(rng.integers(len(ACTIVITIES), size=500), 20)
    inputs = rng.normal(size=(len(ACTIVITIES), count))[labels] + rng.normal(size=(len(labels), count)).cumsum(
        axis=1
    )
    nodes = [
        network.Node(name=f"node{i}", column=i, cuts=network.cuts_of(inputs[:, i], labels, "quantile"))
        for i in range(count)
    ]
    learnt = network.learn(
        inputs, labels, np.column_stack([labels[:-1], labels[1:]]), nodes, naive=False, rng=rng
    )
    compiled = network.compiled(learnt, nodes)
    live = ForwardFilter(compiled)
    one_us = cpu_s(lambda: [live.push(inputs[i : i + 1]) for i in range(2000)]) / 2000 * 1e6
    many_us = cpu_s(lambda: live.push(inputs)) / len(inputs) * 1e6
    line = f"{count:2} nodes: compiled {one_us:.1f} µs a step alone, {many_us:.1f} µs in a batch"
    if with_pgmpy:
        inference = DBNInference(learnt)
        states = compiled.states(inputs[:STEPS])
        seen = {(node.name, step): states[step, i] for i, node in enumerate(nodes) for step in range(STEPS)}
        asked = [(network.ACTIVITY, STEPS - 1)]
        their_us = cpu_s(lambda: inference.forward_inference(asked, seen)) / STEPS * 1e6
        line += f"; pgmpy {their_us:.0f} µs, {their_us / one_us:.0f} times the step alone"
    print(line)


def whole_path(batch_s: float) -> None:
    samples = simulate([("walking", 30), ("sitting", 20), ("standing", 10)] * 5)
    assert samples.gyro is not None
    size = round(batch_s * 50)
    batches = [
        Samples(
            time_s=samples.time_s[i : i + size],
            acc=samples.acc[i : i + size],
            gyro=samples.gyro[i : i + size],
        )
        for i in range(0, len(samples.time_s), size)
    ]
    pipeline = MotionPipeline("waist")
    cost_ms = cpu_s(lambda: list(pipeline.events(batches))) / samples.time_s[-1] * 1e3
    print(f"samples to events, in batches of {batch_s:g} s: {cost_ms:.2f} ms of CPU a second")


if __name__ == "__main__":
    with threadpool_limits(1):
        compare(3, with_pgmpy=True)
        compare(19, with_pgmpy=False)  # pgmpy's junction tree does not fit in memory at this size.
        for seconds in (0.25, 1, 300):
            whole_path(seconds)
