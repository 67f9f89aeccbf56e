"""Each fault, at a seeded moment, in a simulated home: the incidents must be those of a run without it.

`FAULT_SEEDS` sets how many seeds each fault gets.
"""

import os
import random
from collections import defaultdict
from functools import partial

import numpy as np
import pytest

from homehark_capture.simulated_wearer import simulate
from homehark_notify.incidents.incident import LATE_S
from homehark_shared.messages.sound import RATE_HZ, SoundScores
from homehark_shared.seal import Seal
from tests.rigs.mesh import SERVICES
from tests.rigs.simulation import EPOCH_S, KEY, SimulatedHome, scene

SEEDS = range(int(os.environ.get("FAULT_SEEDS", 1)))
CALM_S, FAULT_S, AFTER_S = 12, 60, 45
LENGTH_S = CALM_S + FAULT_S + AFTER_S


@pytest.fixture(scope="module", params=SEEDS)
def day(request, tmp_path_factory, fall, cry, speech):
    """Lives the same two minutes with a fault. During it, two people fall, a baby cries and a radio talks."""
    seed = request.param
    moments_s = [CALM_S + 20 * third + random.Random(f"{seed}{third}").uniform(2, 12) for third in range(3)]
    heard_s, felt_s, cry_s = random.Random(seed).sample(moments_s, 3)
    sounds = {
        "hall": scene(LENGTH_S, fall, heard_s),
        "nursery": scene(LENGTH_S, np.resize(cry, 30 * RATE_HZ), cry_s),
        "lounge": scene(LENGTH_S, np.resize(speech, (CALM_S + FAULT_S) * RATE_HZ) / 10, 3),
    }
    motion = simulate([("walking", felt_s), ("falling", LENGTH_S + 30 - felt_s)], rate_hz=64, seed=seed)

    def live(fault):
        folder, scored = tmp_path_factory.mktemp("home"), defaultdict(set)
        config = {"mqtt": {"host": "broker", "replicas": True}}
        with SimulatedHome(folder, sounds, {"dad": motion}, seed=seed, config=config) as home:

            def note(topic, payload):
                stamp = Seal(KEY).open(topic, payload, SoundScores).stamp
                scored[stamp.source].add(stamp.seq)

            home.watchers["+/mesh/scores/sound/+"] = note
            home.felt_s, home.scored = felt_s, scored
            home.wait(CALM_S)
            fault(home)
            home.wait(LENGTH_S - home.now_s)
            assert not any(link.counts["failed"] for link in home.links.values())
        return home

    live.calm = live(lambda home: None)
    assert sorted(told(live.calm)) == [("cry", "nursery"), ("fall", "dad"), ("fall", "hall")]
    return live


def told(home):
    return [(one.kind, one.wearer or one.room) for one in home.incidents()]


def assert_same_incidents(home, calm):
    """A fall shows in two frames, a second apart, and takes its time from the one that comes first."""
    assert told(home) == told(calm)
    for found, expected in zip(home.incidents(), calm.incidents(), strict=True):
        assert found.start_s - EPOCH_S == pytest.approx(expected.start_s - EPOCH_S, abs=1.1)
        assert abs(found.started_at - expected.started_at).total_seconds() <= 2
        assert found.crying_s == pytest.approx(expected.crying_s, abs=1)
        assert found.stage != "muted"
        assert len(found.clips) == len(expected.clips) == 1
        if (found.history[0][0] - found.started_at).total_seconds() > LATE_S + 4:
            assert found.late


def broker_restart(home):
    home.restart_broker(FAULT_S)


def broker_that_keeps_crashing(home):
    while home.now_s < CALM_S + FAULT_S:
        home.restart_broker(home.random.uniform(0, 2))
        home.wait(home.random.uniform(1, 8))


def partition(service, home):
    home.partition(service, FAULT_S)


def stall(service, home):
    """Its messages wait, and then all come at once."""
    home.links[service].stalled = True
    home.wait(FAULT_S)
    home.links[service].stalled = False


def absence(service, home):
    home.stop(service)
    home.wait(FAULT_S)
    home.start(service)


def restart_in_mid_fall(service, home):
    home.wait(home.felt_s + home.random.uniform(0.5, 4.5) - home.now_s)
    home.stop(service)
    home.wait(home.random.uniform(0, 2))
    home.start(service)


def jitter(home):
    for link in home.links.values():
        link.jitter_s = 0.2


def duplicates_out_of_order(home):
    for link in home.links.values():
        link.mangles = True


def slow_consumer(service, home):
    home.links[service].frame_cost_s = 2
    home.wait(FAULT_S)
    home.links[service].frame_cost_s = 0


def replicas_come_and_go(home):
    for number in range(1, 4):
        home.start(f"features{number}", f"classify{number}")
        home.wait(home.random.uniform(0, 20))
        home.stop(*(f"{worker}{number - 1 or ''}" for worker in ("features", "classify")))


def replica_cut_off(home):
    home.start("features2", "classify2")
    home.partition(home.random.choice(["features", "classify"]), FAULT_S)


FAULTS = {
    fault.__name__: fault
    for fault in [
        broker_restart,
        broker_that_keeps_crashing,
        jitter,
        duplicates_out_of_order,
        replicas_come_and_go,
        replica_cut_off,
    ]
} | {
    f"{fault.__name__}-{service}": partial(fault, service)
    for fault, services in [
        (partition, SERVICES),
        (stall, SERVICES),
        (absence, SERVICES[1:]),
        (restart_in_mid_fall, SERVICES[1:]),
        (slow_consumer, SERVICES[2:]),
    ]
    for service in services
}


@pytest.mark.parametrize("fault", FAULTS)
def test_all_sound_is_analysed_and_the_incidents_keep_their_true_times(day, fault):
    home = day(FAULTS[fault])
    assert_same_incidents(home, day.calm)
    assert home.scored == day.calm.scored
    assert not home.state()["problems"]
