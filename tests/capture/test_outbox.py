import numpy as np
import pytest

from homehark_capture.outbox import MotionOutbox, SoundOutbox
from homehark_shared.messages.envelope import Ack, Stamp
from homehark_shared.messages.motion import MotionFrame, Samples
from homehark_shared.messages.sound import SoundFrame


def sound(at_s, loud_db=10, thud_s=None):
    since_s = np.arange(40_000) / 16_000 - (thud_s or 9)
    samples = (3000 * np.sin(500 * since_s) * np.exp(-abs(since_s) * 20) * (since_s > 0)).astype(np.int16)
    return SoundFrame(
        stamp=Stamp(at_s=at_s), level_dbfs=loud_db - 60, floor_dbfs=-60, detectors={}, samples=samples
    )


def motion(at_s):
    samples = Samples(time_s=np.array([at_s, at_s + 0.99]), acc=np.zeros((2, 3)))
    return MotionFrame(stamp=Stamp(at_s=at_s), placement="waist", samples=samples)


def seqs(frames):
    return [frame.stamp.seq for frame in frames]


def acknowledge(outbox, frames, now_s, **more):
    ranges = [(seq, seq + 1) for seq in seqs(frames)]
    sent_s = max(frame.stamp.sent_s for frame in frames)
    return outbox.acknowledge(Ack(boot=outbox.boot, ranges=ranges, sent_s=sent_s, **more), now_s)


def test_what_a_later_frame_overtook_is_sent_again_for_ninety_seconds():
    outbox = SoundOutbox("den")
    sent = [frame for second in range(4) for frame in outbox.add(sound(second), second)]
    assert acknowledge(outbox, [sent[0], sent[3]], 3) == []
    outbox.acknowledge(Ack(boot=outbox.boot + 1, ranges=[(0, 5)], sent_s=9), 3)
    assert outbox.due(9) == []
    assert seqs(outbox.due(10)) == [1, 2]
    assert [frame.stamp.oldest for frame in outbox.due(90)] == [1]
    assert outbox.backlog_s(90) == 89
    assert (outbox.due(99), outbox.dropped) == ([], 2)


@pytest.mark.parametrize("loses", [False, True])
@pytest.mark.parametrize(("make", "frame"), [(SoundOutbox, sound), (MotionOutbox, motion)])
def test_after_a_worker_stalls_or_dies_everything_is_scored_and_it_catches_up(make, frame, loses):
    outbox, queue, scored = make("den"), [], set()
    for now_s in range(150):
        queue += outbox.add(frame(now_s), now_s)
        if 10 <= now_s < 70:
            queue = [] if loses else queue
        elif taken := queue[:4]:
            scored |= set(seqs(taken))
            queue = queue[4:] + acknowledge(outbox, taken, now_s)
    assert (scored, queue) == (set(range(150)), [])


def test_a_new_run_of_notify_gets_what_is_held_at_once_under_its_ticket():
    outbox = SoundOutbox("den")
    outbox.add(sound(0), 0)
    outbox.start_over(ticket=7)
    assert [frame.stamp.ticket for frame in outbox.due(0.1)] == [7]


def test_of_the_sound_that_waits_a_thud_in_full_view_goes_first_and_then_the_loud_before_the_faint():
    outbox = SoundOutbox("den")
    sent = [frame for second in range(5) for frame in outbox.add(sound(second), 0)]
    for frame in sound(5, 8), sound(6, 30), sound(7, 10, thud_s=2.2), sound(8, 10, thud_s=1.2), sound(9, 8):
        assert outbox.add(frame, 0) == []
    assert [seqs(acknowledge(outbox, [frame], 1)) for frame in sent] == [[8], [6], [7], [5], [9]]


def test_a_room_that_may_hold_a_cry_sends_more_and_its_neighbours_first():
    outbox = SoundOutbox("den")
    sent = [frame for second in range(20) for frame in outbox.add(sound(second, loud_db=second), 0)]
    assert seqs(acknowledge(outbox, sent[:1], 1)) == [19]
    assert seqs(acknowledge(outbox, sent[4:], 1, crying=[4])) == [5, 6, 7, 18, 17, 16, 15, 14, 13]


def test_a_flood_is_held_in_bounded_memory_and_loses_its_faintest():
    outbox = SoundOutbox("den")
    for second in range(1000):
        outbox.add(sound(second, 40 if second == 100 else 10), 0)
    outbox.start_over(ticket=0)
    assert outbox.dropped == 1000 - outbox.capacity
    assert seqs(outbox.due(1))[0] == 100


def test_when_motion_stops_getting_through_the_seconds_before_it_go_again_too():
    outbox = MotionOutbox("dad")
    for second in range(20):
        acknowledge(outbox, outbox.add(motion(second), second), second)
    assert outbox.backlog_s(20) == 0
    (lost,) = outbox.add(motion(20), 20)
    (test,) = outbox.due(27)
    assert lost.stamp.oldest == test.stamp.seq == 12
    assert seqs(acknowledge(outbox, [test], 27)) == list(range(13, 21))
