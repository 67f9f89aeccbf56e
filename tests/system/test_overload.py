"""More sound than can be scored, in a simulated home, and a long run's memory.

`SOAK_HOURS` sets the length of that run.
"""

import gc
import os
import sys

import numpy as np
import psutil
import pytest

from homehark_capture.simulated_wearer import simulate
from homehark_shared.messages.sound import RATE_HZ, SoundScores
from homehark_shared.seal import Seal
from tests.rigs.simulation import EPOCH_S, KEY, SimulatedHome, scene

SOAK_S = float(os.environ.get("SOAK_HOURS", 0.25)) * 3600
TALKING = ("lounge", "study", "kitchen", "nursery")


@pytest.fixture
def busy(tmp_path, fall, cry, speech):
    """Four rooms talk for 160 s, by turns faintly and less so. Later on there are three falls and a cry."""
    talk = np.resize(speech, 160 * RATE_HZ) * np.resize(np.repeat([0.03, 0.1], 10 * RATE_HZ), 160 * RATE_HZ)
    sounds = {room: scene(300, talk, 3) for room in TALKING}
    sounds["lounge"] += scene(300, fall, 100)
    sounds["hall"] = scene(300, fall, 110)
    sounds["nursery"] += scene(300, np.resize(cry, 15 * RATE_HZ), 120)
    return SimulatedHome(
        tmp_path, sounds, {"dad": simulate([("sitting", 80), ("walking", 10), ("falling", 210)])}
    )


def assert_all_told_within(home, delay_s):
    incidents = home.incidents()
    assert [one.wearer or one.room for one in incidents] == ["dad", "lounge", "hall", "nursery"]
    for incident, at_s in zip(incidents, [90, 100, 110, 120], strict=True):
        assert 0 <= incident.start_s - EPOCH_S - at_s + 1 < 5
        assert (incident.history[0][0] - incident.started_at).total_seconds() < delay_s


def test_at_half_the_capacity_the_faint_sound_is_shed_every_alarm_gets_through_and_it_shows(busy):
    loud_db = {}

    def note(topic, payload):
        scores = Seal(KEY).open(topic, payload, SoundScores)
        loud_db[scores.stamp.seq] = scores.level_dbfs - scores.floor_dbfs

    with busy as home:
        home.watchers["+/mesh/scores/sound/study"] = note
        home.links["classify"].frame_cost_s = 2 / len(TALKING)
        home.wait(160)
        assert_all_told_within(home, 35)
        study = home.state("room/study")
        assert (study["problem"], study["fall"]) == (True, False)
        assert "overloaded" in study["cause"]
        assert home.state()["problem"]
        is_faint = [seq // 10 % 2 == 0 for seq in range(10, 60) if seq not in loud_db]
        assert len(is_faint) > 10
        assert np.mean(is_faint) > 0.7
        home.wait(110)
        assert not home.state()["problem"]


def test_a_device_that_floods_gets_no_more_than_its_share(busy):
    with busy as home:
        home.speeds["study"] = 30
        home.links["classify"].frame_cost_s = 1 / 8
        home.wait(85)
        home.speeds["study"] = 10
        home.wait(55)
        assert_all_told_within(home, 12)


@pytest.mark.timeout(SOAK_S / 10 + 300)
def test_memory_stays_flat_through_alarms_outages_and_restarts(tmp_path, fall, cry, speech):
    sounds = {"hall": scene(300, fall, 30) + scene(300, speech / 10, 100), "nursery": scene(300, cry, 200)}
    motion = simulate([("walking", 130), ("falling", 50), ("standing", 20), ("sitting", 100)])
    readings = []
    with SimulatedHome(tmp_path, sounds, {"dad": motion}) as home:
        while home.now_s < SOAK_S - 1:
            home.wait(20)
            home.partition("capture", 40)
            home.stop("features")
            home.start("features")
            home.wait(290 - home.now_s % 300)
            for _ in range(2):
                home.route("homehark/set/home/dismiss", b"", retain=False)
            home.wait(10)
            gc.collect()
            readings.append((sys.getallocatedblocks(), psutil.Process().memory_info().rss / 1e6))
        assert len(home.incidents()) == 3 * len(readings)
    blocks, mb = np.transpose(readings[len(readings) // 24 + 1 :])
    print(f"{mb[0]:.0f} MB after warming up, {mb[-1]:.0f} at the end, {mb.max():.0f} at most")
    print(f"{(blocks[-1] - blocks[0]) / (3 * len(blocks) - 3):.0f} objects more for each incident")
    assert mb[-1] - mb[0] < 10
    # Incidents stay for two days, and buffers fill at first. Over hours, a leak of one object a frame shows.
    assert blocks[-1] - blocks[0] < 250 * (len(blocks) - 1) + 2500
