import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_capture.outbox import Outbox
from homehark_capture.room import RoomFramer
from homehark_capture.sensor import SensorFramer
from homehark_capture.timeline import Timeline
from homehark_shared.config.household import Room
from homehark_shared.messages.envelope import Ack, ClipRequest, Stamp
from homehark_shared.messages.motion import MotionFrame, Samples

FRAME = MotionFrame(stamp=Stamp(at_s=0), placement="waist", samples=None)


def seqs(frames):
    return [frame.stamp.seq for frame in frames]


def test_what_a_later_frame_overtook_is_sent_again_a_few_at_a_time_for_ninety_seconds():
    outbox = Outbox("den")
    for _ in range(5):
        outbox.add(FRAME, 0)
    outbox.acknowledge(Ack(boot=outbox.boot, ranges=[(0, 1), (4, 5)], sent_s=0))
    outbox.acknowledge(Ack(boot=outbox.boot + 1, ranges=[(0, 5)], sent_s=0))
    assert outbox.due(6, 9) == []
    assert [seqs(outbox.due(7, 2)), seqs(outbox.due(8, 2))] == [[1, 2], [3]]
    assert {frame.stamp.oldest for frame in outbox.due(89, 9)} == {1}
    assert outbox.backlog_s(89) == 89
    assert outbox.due(99, 9) == []
    assert outbox.dropped == 3


@pytest.mark.parametrize("loses", [False, True])
def test_after_a_worker_stalls_or_dies_everything_is_scored_and_it_catches_up(loses):
    outbox, queue, scored = Outbox("den"), [], set()
    for now_s in range(150):
        queue += [outbox.add(FRAME, now_s), *outbox.due(now_s, 6)]
        if 10 <= now_s < 70:
            queue = [] if loses else queue
            continue
        for stamp in [frame.stamp for frame in queue[:3]]:
            scored.add(stamp.seq)
            outbox.acknowledge(Ack(boot=stamp.boot, ranges=[(stamp.seq, stamp.seq + 1)], sent_s=stamp.sent_s))
        del queue[:3]
    assert (scored, queue) == (set(range(150)), [])


def test_a_new_run_of_notify_gets_everything_at_once_under_its_ticket():
    outbox = Outbox("den")
    outbox.add(FRAME, 0)
    outbox.start_over(ticket=7)
    assert [frame.stamp.ticket for frame in outbox.due(0.1, 9)] == [7]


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
