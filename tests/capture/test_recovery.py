import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_capture.room import RoomFramer
from homehark_capture.sensor import SensorFramer
from homehark_capture.timeline import Timeline
from homehark_shared.config.household import Room
from homehark_shared.messages.envelope import ClipRequest
from homehark_shared.messages.motion import Samples


@pytest.mark.parametrize("drift", [-1e-3, 0, 1e-3])
def test_a_device_with_a_drifting_clock_and_a_jittery_network_stays_on_time(drift):
    timeline, delays_s = Timeline(patience_s=20), np.random.default_rng(0).exponential(0.2, 3600)
    for second, delay_s in enumerate(delays_s):
        last_s = 1.7e9 + second * (1 + drift)
        timeline.place(last_s - 0.98, last_s, second + delay_s)
    assert last_s + timeline.shift_s - timeline.lead_s == pytest.approx(3599, abs=0.1)


def test_a_phones_late_backlog_keeps_its_true_time():
    timeline = Timeline(patience_s=20)
    for second in range(100):
        timeline.place(second - 0.98, second, second if second < 30 else 100)
        assert timeline.shift_s == pytest.approx(0, abs=0.01)


@given(st.lists(st.tuples(st.floats(0.01, 100), st.floats(0, 5), st.floats(0, 100)), max_size=40))
def test_time_never_runs_backwards_whatever_the_device_does(batches):
    timeline, device_s, now_s, placed_s = Timeline(patience_s=0), 0.0, 0.0, -np.inf
    for gap_s, length_s, wait_s in batches:
        first_s, device_s, now_s = device_s + gap_s, device_s + gap_s + length_s, now_s + wait_s
        timeline.place(first_s, device_s, now_s)
        assert first_s + timeline.shift_s > placed_s
        placed_s = device_s + timeline.shift_s
        assert placed_s - timeline.lead_s <= now_s + 1e-6


def test_a_clip_holds_the_very_samples_of_a_frame_and_only_two_minutes_are_kept():
    framer = RoomFramer(Room(name="Den", source={"type": "mqtt"}))
    sound = np.random.default_rng(0).normal(0, 30, (300, 8000))
    sound[20] *= 100
    frames = [
        frame for half in range(40) for frame in framer.push(sound[half].astype(np.int16), 50 + half / 2)
    ]
    start_s = frames[-1].stamp.at_s - 2
    request = ClipRequest(id="one", boot=0, start_s=start_s, end_s=start_s + 10)
    assert np.array_equal(framer.clip(request).samples[32_000:72_000], frames[-1].samples)
    for half in range(40, 300):
        framer.push(sound[half].astype(np.int16), 50 + half / 2)
    assert not framer.clip(request).samples.any()


def test_single_samples_are_batched_and_a_sensor_that_goes_quiet_sends_its_last_ones():
    framer, frames = SensorFramer("waist"), []
    for count in range(1000):
        acc = np.array([[0, 9.8 + 0.1 * np.sin(count), 0]])
        frames += framer.push(Samples(time_s=np.array([count / 100]), acc=acc), 70 + count / 100)
    *frames, last = frames + framer.interrupt()
    assert len(frames) <= 21
    assert sum(len(frame.samples.time_s) for frame in frames) == 1000
    assert last.samples is None
    assert framer.interrupt() == []
