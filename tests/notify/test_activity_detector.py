from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from homehark_notify.detect.activity import UNWORN_AFTER_S, ActivityDetector
from homehark_shared.messages.activity import ACTIVITIES, STEP_S, ActivityScores


class Wearer:
    def __init__(self):
        self.detector, self.now_s = ActivityDetector(), 0.0

    def does(self, activity, seconds, *, movement=0.1, falls=()):
        """`falls` are (seconds from now, score)."""
        count = round(seconds / STEP_S)
        belief = np.full((count, len(ACTIVITIES)), 0.01)
        belief[:, ACTIVITIES.index(activity)] = 0.92
        offsets_s, fall = np.reshape(falls, (-1, 2)).T
        scores = ActivityScores(
            time_s=self.now_s + np.arange(count) * STEP_S,
            belief=belief,
            movement=np.full(count, movement),
            impact_s=self.now_s + offsets_s,
            fall=fall,
        )
        self.now_s += seconds
        return self.detector.push(scores)


def test_a_lasting_activity_is_flagged_after_half_a_second_and_dated_from_its_start():
    wearer = Wearer()
    wearer.does("standing", 5)
    wearer.does("walking", 0.5)
    assert wearer.detector.activity == "standing"
    wearer.does("walking", 0.25)
    assert (wearer.detector.activity, wearer.detector.confidence) == ("walking", 0.92)
    assert wearer.detector.changes == [(5, "walking")]


def test_a_jump_is_flagged_at_once():
    wearer = Wearer()
    wearer.does("standing", 5)
    wearer.does("jumping", 0.25)
    assert wearer.detector.activity == "jumping"


def test_the_impacts_of_one_fall_are_one_fall_and_a_later_fall_is_another():
    wearer = Wearer()
    falls = wearer.does("lying", 30, falls=[(1, 0.49), (10, 0.9), (11.5, 0.99), (25, 0.6)])
    assert [fall.confidence for fall in falls] == [0.9, 0.6]
    assert falls[0].start_s < 10 < falls[0].end_s


def test_time_spent_still_counts_from_the_last_movement():
    wearer = Wearer()
    wearer.does("walking", 10, movement=2)
    wearer.does("sitting", 60)
    assert (wearer.detector.still_s, wearer.detector.moved_at_s) == (60, 9.75)


def test_a_walk_survives_a_hesitation_but_not_a_stop():
    wearer = Wearer()
    for activity, seconds in [("walking", 5), ("standing", 0.75), ("walking", 5)]:
        wearer.does(activity, seconds)
    assert wearer.detector.walking_since_s == 0.5
    wearer.does("standing", 3)
    assert wearer.detector.walking_since_s is None


def test_a_sensor_on_a_table_is_not_worn_until_it_is_picked_up():
    wearer = Wearer()
    wearer.does("lying", UNWORN_AFTER_S + 1, movement=0.01)
    assert (wearer.detector.worn, wearer.detector.activity) == (False, None)
    wearer.does("standing", 1, movement=1)
    assert (wearer.detector.worn, wearer.detector.activity) == (True, "standing")


def test_a_sleeper_who_stirs_is_wearing_it():
    wearer = Wearer()
    for _ in range(3):
        wearer.does("lying", UNWORN_AFTER_S - 60, movement=0.01)
        assert wearer.detector.worn
        wearer.does("lying", 1, movement=0.1)


def test_someone_motionless_after_a_fall_is_wearing_it_until_they_have_walked():
    wearer = Wearer()
    wearer.does("walking", 10, movement=2)
    wearer.does("lying", 2 * UNWORN_AFTER_S, movement=0, falls=[(0, 0.9)])
    assert (wearer.detector.worn, wearer.detector.activity) == (True, "lying")
    wearer.does("walking", 10, movement=2)
    wearer.does("lying", 2 * UNWORN_AFTER_S, movement=0)
    assert not wearer.detector.worn


def test_a_fall_is_reported_from_a_sensor_that_seemed_unworn():
    wearer = Wearer()
    wearer.does("lying", 2 * UNWORN_AFTER_S, movement=0)
    assert wearer.does("lying", 1, movement=0, falls=[(0, 0.9)])
    assert wearer.detector.worn


@given(st.lists(st.tuples(st.sampled_from(ACTIVITIES), st.integers(0, 6)), max_size=30))
def test_changes_are_in_order_and_each_is_a_change(script):
    wearer, changes = Wearer(), []
    for activity, steps in script:
        wearer.does(activity, steps * STEP_S)
        changes += wearer.detector.changes
    for (earlier_s, earlier), (later_s, later) in pairwise(changes):
        assert earlier_s < later_s
        assert earlier != later
