import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_notify.receipts import Receipts
from homehark_shared.messages.envelope import Stamp


def stamp(receipts, seq, sent_s=0.0, **more):
    return Stamp(at_s=sent_s, source="den", seq=seq, sent_s=sent_s, ticket=receipts.ticket, **more)


@given(st.lists(st.integers(0, 30)))
def test_each_frame_is_admitted_once_and_exactly_those_seen_are_acknowledged(seqs):
    receipts = Receipts()
    admitted = [seq for seq in seqs if receipts.admit(stamp(receipts, seq), 0) is not None]
    assert admitted == list(dict.fromkeys(seqs))
    ranges = [span for _, ack in receipts.acks(0) for span in ack.ranges]
    assert [seq for span in ranges for seq in range(*span)] == sorted(set(seqs))


def test_a_held_frame_is_acknowledged_later_and_a_duplicate_is_acknowledged_again():
    receipts = Receipts()
    receipts.admit(stamp(receipts, 0), 0, hold_s=3)
    assert [[ack.ranges for _, ack in receipts.acks(now_s)] for now_s in (0, 2, 3)] == [[[]], [], [[(0, 1)]]]
    assert receipts.admit(stamp(receipts, 0), 6) is None
    assert [ack.ranges for _, ack in receipts.acks(6)] == [[(0, 1)]]


def test_a_source_that_is_catching_up_is_acknowledged_without_the_usual_pause():
    receipts, acks = Receipts(), []
    for seq in range(9):
        receipts.admit(stamp(receipts, seq), 0, crying=seq == 2)
        acks += [(ack.ranges, ack.crying) for _, ack in receipts.acks(0)]
    assert acks == [([(0, 1)], []), ([(1, 5)], [2]), ([(5, 9)], [])]


def test_a_nodes_clock_is_placed_by_its_least_delayed_message():
    receipts = Receipts()
    for second, delay_s in enumerate([0.5, 0.01, 3.0]):
        shift_s = receipts.shift_s(stamp(receipts, 0, sent_s=second), 600 + second + delay_s)
    assert shift_s == pytest.approx(600.01)


def test_a_frame_from_before_what_capture_still_holds_is_a_replay():
    receipts = Receipts()
    receipts.admit(stamp(receipts, 50, oldest=50), 0)
    assert receipts.admit(stamp(receipts, 3), 1) is None
