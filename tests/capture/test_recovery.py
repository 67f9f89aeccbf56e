import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_capture.outbox import SoundOutbox
from homehark_capture.room import RoomFramer
from homehark_capture.sensor import SensorFramer
from homehark_capture.timeline import Timeline
from homehark_notify.detect.sound import CRY_FRAMES, JITTER_S
from homehark_notify.incidents.rooms import CLIP_LEAD_S
from homehark_shared.config.household import Room
from homehark_shared.messages.envelope import CLIP_REACH_S, Ack, ClipRequest
from homehark_shared.messages.motion import Samples
from homehark_shared.messages.sound import FRAME_EVERY_S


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


class Den:
    """A room that is quiet but for a bang at 10 s, with its outbox, joined as a feed joins them."""

    def __init__(self):
        self.framer = RoomFramer(Room(name="Den", source={"type": "mqtt"}))
        self.outbox = SoundOutbox("den")
        self.frames = []
        self._halves = 0

    def listen(self, seconds):
        for half in range(self._halves, self._halves + 2 * seconds):
            sound = np.random.default_rng(half).normal(0, 3000 if half == 20 else 30, 8000)
            for frame in self.framer.push(sound.astype(np.int16), half / 2):
                self.frames += self.outbox.add(frame, half / 2)
            self.framer.forget(self.outbox.wanted_from_s())
        self._halves += 2 * seconds

    def acknowledge(self, wanted_from_s, sent_s=20):
        ack = Ack(boot=self.outbox.boot, ranges=[(0, 3)], sent_s=sent_s, wanted_from_s=wanted_from_s)
        self.outbox.acknowledge(ack, 20)

    def clip(self, start_s):
        return self.framer.clip(ClipRequest(id="one", boot=0, start_s=start_s, end_s=start_s + 10)).samples

    def holds_the_bang(self):
        return np.array_equal(self.clip(self.frames[0].stamp.at_s - 2)[32_000:72_000], self.frames[0].samples)


def test_a_clip_holds_the_very_samples_of_a_frame_until_it_is_acknowledged():
    den = Den()
    den.listen(80)
    assert den.holds_the_bang()
    assert den.clip(den.frames[1].stamp.at_s - CLIP_REACH_S)[:100].any()
    den.acknowledge(wanted_from_s=np.inf)
    den.listen(1)
    assert not den.clip(den.frames[0].stamp.at_s).any()
    assert not den.clip(57).any()


def test_sound_that_notify_wants_is_kept_for_two_minutes_and_no_longer():
    den = Den()
    den.listen(15)
    den.acknowledge(wanted_from_s=den.frames[0].stamp.at_s - 2)
    den.acknowledge(wanted_from_s=np.inf, sent_s=19)  # An earlier one, which was overtaken.
    den.listen(105)
    assert den.holds_the_bang()
    den.listen(25)
    assert not den.clip(den.frames[0].stamp.at_s).any()


def test_capture_keeps_all_that_a_clip_of_a_cry_may_reach_back_to():
    assert (CRY_FRAMES - 1) * FRAME_EVERY_S + JITTER_S + CLIP_LEAD_S <= CLIP_REACH_S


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
