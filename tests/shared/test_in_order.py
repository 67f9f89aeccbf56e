from hypothesis import given
from hypothesis import strategies as st

from homehark_shared.guarded import Guarded
from homehark_shared.in_order import InOrder
from homehark_shared.messages.envelope import Stamp
from homehark_shared.messages.motion import MotionFrame
from homehark_shared.messages.wearer import WearerVectors


def frame(seq, **more):
    return MotionFrame(stamp=Stamp(at_s=0, seq=seq, **more), placement="waist", samples=None)


def worker():
    """Its output names everything that it has processed so far."""
    seen = []

    def process(given):
        seen.append(given.stamp.seq)
        return WearerVectors(stamp=given.stamp, placement="waist", faults=list(seen))

    return process


@given(st.lists(st.integers(0, 9)), st.permutations(range(10)))
def test_however_frames_arrive_each_result_is_that_of_an_orderly_stream(repeats, order):
    stream = InOrder(worker)
    results = [result for seq in [*repeats, *order, *repeats] for result in stream.take(frame(seq))]
    assert {result.stamp.seq for result in results} == set(range(10))
    assert all(result.faults == list(range(result.stamp.seq + 1)) for result in results)


def test_it_stops_waiting_for_a_frame_that_capture_has_given_up():
    stream = InOrder(worker)
    stream.take(frame(0))
    assert stream.take(frame(2, oldest=1)) == []
    assert [result.faults for result in stream.take(frame(3, oldest=2))] == [[0, 2], [0, 2, 3]]


def test_a_repeat_is_answered_under_its_own_ticket():
    stream = InOrder(worker)
    stream.take(frame(0, ticket=1))
    assert [result.stamp.ticket for result in stream.take(frame(0, ticket=2))] == [2]


def test_a_new_boot_starts_afresh_and_a_straggler_does_not_disturb_it():
    stream = InOrder(worker)
    stream.take(frame(0, boot=1))
    stream.take(frame(0, boot=2))
    stream.take(frame(1, boot=1))
    assert [result.faults for result in stream.take(frame(1, boot=2))] == [[0, 1]]


def test_a_guarded_part_that_fails_says_so_and_starts_afresh():
    guarded, faults = Guarded("counting", lambda: [1]), []
    assert guarded.call(lambda part: part.pop() / 0, faults) is None
    assert guarded.call(list.pop, faults) == 1
    assert faults == ["counting failed; see the log"]
