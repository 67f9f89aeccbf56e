import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_classify.sound import MATTERS
from homehark_notify.detect.sound import FAINTEST_CRY, KEPT_FRAMES, SoundDetector, threshold
from homehark_notify.detect.templates import match
from homehark_shared.messages.envelope import Stamp
from homehark_shared.messages.sound import SoundScores


def frame(at_s, boot=0, method="network", **scores):
    return SoundScores(
        stamp=Stamp(at_s=at_s, boot=boot),
        level_dbfs=-20,
        floor_dbfs=-60,
        detectors=dict.fromkeys(scores, method),
        scores=scores,
        model="",
        embeddings=np.eye(2),
    )


def detect(frames, **sensitivity):
    detector = SoundDetector()
    return [found for scores in frames for found in detector.push(scores, sensitivity)]


def test_one_window_is_enough_for_a_fall():
    [fall] = detect([frame(10, fall=[0.1, 0.8])])
    assert (fall.kind, fall.confidence, fall.frame_s, fall.above_floor_db) == ("fall", 0.8, 10, 40)
    assert 10.5 < fall.start_s < 12
    assert fall.embedding.tolist() == [0, 1]


def test_a_plain_cry_needs_three_frames_in_a_row():
    assert detect([frame(at_s, cry=[0.9, 0.9]) for at_s in (0, 1, 3, 4)]) == []
    assert len(detect([frame(at_s, cry=[0.9, 0.9]) for at_s in range(3)])) == 1


def test_a_doubtful_cry_needs_seven():
    assert detect([frame(at_s, cry=[0.3, 0.3]) for at_s in range(6)]) == []
    assert len(detect([frame(at_s, cry=[0.3, 0.3]) for at_s in range(7)])) == 1


def test_no_sensitivity_finds_a_cry_in_scores_that_are_not_searched():
    frames = [frame(at_s, cry=[FAINTEST_CRY] * 2) for at_s in range(9)]
    assert detect(frames, cry=100) == []


def test_a_papers_detector_needs_four():
    frames = [frame(at_s, method="infant_cry", cry=[0.9, 0.9]) for at_s in range(4)]
    [cry] = detect(frames)
    assert cry.confidence == pytest.approx(0.9)


def test_one_squeal_is_no_cry():
    assert detect([frame(at_s, cry=[1.0, 0.9] if at_s == 1 else [0.1, 0.1]) for at_s in range(4)]) == []


def test_frames_from_before_a_restart_complete_no_run():
    assert detect([frame(at_s, boot=at_s // 2, cry=[0.9, 0.9]) for at_s in range(4)]) == []


def test_a_resent_frame_counts_once():
    assert len(detect([frame(0, fall=[0.9, 0.9])] * 2)) == 1


def test_sensitivity_is_set_for_each_kind():
    frames = [frame(at_s, fall=[0.3, 0.3], cry=[0.6, 0.6]) for at_s in range(4)]
    assert detect(frames) == []
    assert {found.kind for found in detect(frames, cry=90)} == {"cry"}
    assert (threshold(50), threshold(100), threshold(500)) == (0.5, MATTERS, MATTERS)


@given(st.dictionaries(st.integers(0, 12), st.lists(st.floats(0, 1), min_size=4, max_size=4)), st.randoms())
def test_detections_do_not_depend_on_the_order_of_arrival(scores, random):
    frames = [frame(at_s + 0.37, fall=row[:2], cry=row[2:]) for at_s, row in sorted(scores.items())]
    in_order, shuffled = detect(frames), detect(random.sample(frames, len(frames)))
    assert sorted(map(repr, shuffled)) == sorted(map(repr, in_order))


def test_a_frame_90_s_late_completes_its_run_and_a_far_later_one_is_forgotten():
    def late_by(count):
        between = [frame(at_s + 10, cry=[0, 0]) for at_s in range(count)]
        return detect([*(frame(at_s, cry=[1, 1]) for at_s in (0, 2)), *between, frame(1, cry=[1, 1])])

    assert len(late_by(90)) == 1
    assert late_by(KEPT_FRAMES) == []


def test_the_nearest_template_that_holds_an_embedding_matches():
    templates = {"door": (np.array([0, 0]), 1.0), "cat": (np.array([1, 0]), 0.3)}
    assert match(np.array([0.8, 0]), templates) == "cat"
    assert match(np.array([0.6, 0]), templates) == "door"
    assert match(np.array([2, 0]), templates) is None
    assert match(None, templates) is None
