import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_capture.formats.batches import Batches
from homehark_capture.formats.units import TIME, time_unit_of
from homehark_shared.config.sources import MqttMotion
from homehark_shared.errors import HomeharkError
from tests.rigs import motion_apps as apps

STILL = apps.still(10)
ROW = {"ax": 0, "ay": 0, "az": 9.8}


def read(messages, placement="waist", every_s=0.1, **source):
    batches, read = Batches(MqttMotion(**source), placement), []
    for at, message in enumerate(messages):
        read += batches.read(json.dumps(message).encode(), at * every_s)
    return read + batches.due(1000)


def whole(batches, field="acc"):
    return np.concatenate([getattr(batch, field) for batch in batches])


@given(
    st.floats(12, 400),
    st.sampled_from(list(TIME)),
    st.sampled_from([0, 1234.5, 1e6, 1.7e9]),
    st.integers(1, 5),
)
def test_the_unit_of_time_is_told_for_any_rate_origin_and_burst(rate_hz, unit, origin_s, burst):
    time_s = origin_s + np.arange(200) // burst * burst / rate_hz
    assert time_unit_of(time_s / TIME[unit]) == unit


def test_stamps_that_may_be_row_numbers_are_not_guessed_at():
    with pytest.raises(HomeharkError, match="--time-unit"):
        time_unit_of(np.arange(100.0))


def test_single_samples_stamped_with_millis_lose_nothing_while_their_unit_is_told():
    assert whole(read([ROW | {"time": 5000 + 20 * at} for at in range(30)]), "time_s") == pytest.approx(
        5 + np.arange(30) / 50
    )


def test_samples_without_time_are_spaced_by_their_rate_or_else_by_their_arrival():
    assert np.diff(whole(read([[ROW] * 5] * 4, rate_hz=50), "time_s")) == pytest.approx(0.02)
    assert whole(read([ROW] * 3), "time_s") == pytest.approx([0, 0.1, 0.2])


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"x": 1}, "no 'ax'; name its fields"),
        ({"ax": 1, "ay": 1}, "ax, ay, az must all be there"),
        ({"ax": [1, 2], "ay": [1], "az": [1, 2]}, "as many values each"),
        (ROW | {"ax": "high"}, "'ax' is not a number"),
        ([ROW, ROW], "set fields.time or rate_hz"),
        ([ROW] * 60_001, "more than 60,000 samples"),
    ],
    ids=range(6),
)
def test_a_message_that_cannot_be_read_says_why(message, cause):
    with pytest.raises(HomeharkError, match=cause):
        read([message])


@given(st.permutations(range(1, 10)))
def test_sensor_logger_batches_come_out_in_order_however_they_arrive(order):
    pushes = apps.pushes(STILL, "android")
    assert np.allclose(whole(read([pushes[at] for at in [0, *order]])), STILL.acc)


def test_a_lost_batch_holds_the_others_up_only_briefly_and_is_not_spliced_in_long_after():
    pushes = apps.pushes(STILL, "android")
    batches = read([pushes[0], *pushes[2:], pushes[1]], every_s=1)
    assert np.allclose(whole(batches), np.delete(STILL.acc, np.s_[50:100], axis=0))


def test_gravity_that_came_with_the_last_batch_is_still_added():
    pushes = apps.pushes(STILL, "standardised", batch_s=0.1)
    pushes[3]["payload"] = [one for one in pushes[3]["payload"] if one["name"] != "gravity"]
    assert np.allclose(whole(read(pushes, standardised=True)), STILL.acc, atol=0.1)


def test_android_without_total_acceleration_keeps_its_signs():
    pushes = apps.pushes(STILL, "standardised")
    for push in pushes:
        push["payload"][0]["accuracy"] = 3
    assert np.allclose(whole(read(pushes)), STILL.acc)


def test_a_phone_and_its_watch_are_two_sensors():
    arm = apps.still(1)
    arm.acc[:] = arm.acc[:, ::-1]
    (phone,), (watch,) = apps.pushes(apps.still(1), "ios"), apps.pushes(arm, "watch")
    both = phone | {"payload": phone["payload"] + watch["payload"]}
    assert np.allclose(whole(read([both], "pocket")), apps.still(1).acc)
    assert np.allclose(whole(read([both], "wrist")), arm.acc)


def test_a_phone_that_sends_no_gravity_is_told_what_to_turn_on():
    pushes = apps.pushes(STILL, "ios")
    for push in pushes:
        push["payload"] = [one for one in push["payload"] if one["name"] != "gravity"]
    with pytest.raises(HomeharkError, match="turn on both Accelerometer and Gravity"):
        read(pushes, every_s=1)


def test_two_phones_on_one_topic_are_never_taken_for_one_person():
    ann, ben = apps.pushes(STILL, "android", device="ann"), apps.pushes(STILL, "android", device="ben")
    mixed = [push for pair in zip(ann, ben, strict=True) for push in pair]
    with pytest.raises(HomeharkError, match="two phones send here, 'ann' and 'ben'"):
        read(mixed)
    assert len(whole(read(mixed, every_s=1, device_id="ben"))) == len(STILL.acc)
