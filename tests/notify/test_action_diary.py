import stat
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_notify.actions import ActionDiary, DiaryState
from homehark_shared.errors import HomeharkError
from homehark_shared.examples import read_example
from homehark_shared.messages.actions import ActionScores, Step, Verdict

NOON = datetime(2030, 5, 1, 12, tzinfo=ZoneInfo("Asia/Tokyo"))
MIDNIGHT_S = 12 * 3600


def at(seconds):
    return NOON + timedelta(seconds=seconds)


def does(diary, action, start_s, end_s, missing=()):
    for step_end_s in range(start_s + 2, end_s + 2, 2):
        step = Step(
            end_s=step_end_s,
            missing=list(missing),
            features={"wrist.acc": np.float32([step_end_s, 0.5])},
            angles_deg={"knee_flexion": np.float32([10, 42.4])},
            movements={"knee_flexion": 1},
        )
        diary.push(ActionScores(verdicts=[Verdict(step=step, action=action, confidence=0.876)]), at)


@pytest.fixture
def diary(tmp_path):
    return ActionDiary(tmp_path / "ann")


def test_it_tells_the_action_what_was_missing_and_the_day_so_far(diary):
    does(diary, "walking", 0, 90)
    does(diary, "sitting", 90, 120, missing=["thigh"])

    now = diary.summary(at(121))
    assert (now.action, now.confidence, now.missing) == ("sitting", 0.88, ["thigh"])
    assert now.minutes_today == {"walking": 1.5, "sitting": 0.5}
    assert (now.angles_deg, now.movements_today) == ({"knee_flexion": 42}, {"knee_flexion": 60})


def test_the_action_is_unknown_once_the_sensors_are_silent(diary):
    does(diary, "walking", 0, 60)

    later = diary.summary(at(100))
    assert (later.action, later.confidence, later.angles_deg) == ("unknown", None, {})
    assert later.minutes_today == {"walking": 1.0}


def test_the_day_starts_afresh_at_local_midnight_and_late_news_does_not_undo_it(diary):
    does(diary, "sitting", MIDNIGHT_S - 120, MIDNIGHT_S - 2)
    assert diary.summary(at(MIDNIGHT_S)).minutes_today == {}

    does(diary, "walking", MIDNIGHT_S, MIDNIGHT_S + 60)
    does(diary, "sitting", MIDNIGHT_S - 10, MIDNIGHT_S - 2)
    assert diary.summary(at(MIDNIGHT_S + 60)).minutes_today == {"walking": 1.0}


def test_a_meal_is_minutes_of_eating_close_together(diary):
    for start_s in range(0, 3600, 300):
        does(diary, "eating", start_s, start_s + 20)
    assert diary.summary(at(3600)).last_meal is None

    does(diary, "eating", 4000, 4080)
    does(diary, "drinking", 4080, 4120)
    does(diary, "eating_soup", 4120, 4200)
    assert diary.summary(at(2 * MIDNIGHT_S)).last_meal == at(4200)


def test_the_day_and_the_last_meal_outlast_a_restart(diary, tmp_path):
    does(diary, "eating", 0, 180)
    stored = msgspec.json.decode(msgspec.json.encode(diary.state), type=DiaryState)

    after = ActionDiary(tmp_path, stored).summary(at(200))
    assert (after.minutes_today, after.last_meal) == ({"eating": 3.0}, at(180))


def test_a_recording_holds_the_windows_between_start_and_stop_for_its_owner_alone(diary, tmp_path):
    does(diary, "unknown", 0, 20)
    diary.start(" Making  Tea ", at(20))
    does(diary, "unknown", 20, 40)
    assert diary.summary(at(40)).recording == "making_tea"
    diary.stop()
    does(diary, "unknown", 40, 60)

    (path,) = (tmp_path / "ann").iterdir()
    label, windows = read_example(path)
    assert label == "making_tea"
    assert [window["wrist.acc"][0] for window in windows] == [30, 32, 34, 36, 38, 40]
    assert [stat.S_IMODE(one.stat().st_mode) for one in (path, path.parent)] == [0o600, 0o700]
    assert diary.summary(at(60)).recording is None


def test_a_forgotten_recording_ends_by_itself(diary, tmp_path):
    diary.start("cooking", at(0))
    does(diary, "unknown", 580, 640)

    assert diary.summary(at(640)).recording is None
    assert read_example(next((tmp_path / "ann").iterdir()))[1][-1]["wrist.acc"][0] == 600


def test_half_a_last_line_costs_only_that_step(diary, tmp_path):
    diary.start("cooking", at(0))
    does(diary, "unknown", 0, 20)
    (path,) = (tmp_path / "ann").iterdir()
    path.write_bytes(path.read_bytes()[:-5])

    assert len(read_example(path)[1]) == 5


def test_a_folder_that_cannot_be_written_stops_the_recording_but_not_the_diary(diary, tmp_path):
    (tmp_path / "ann").touch()
    diary.start("cooking", at(0))

    with pytest.raises(HomeharkError, match="stopped recording"):
        does(diary, "sitting", 0, 20)
    does(diary, "sitting", 10, 60)
    assert (diary.summary(at(60)).recording, diary.summary(at(60)).minutes_today) == (None, {"sitting": 1.0})


@pytest.mark.parametrize("label", ["", "  ", "x" * 61, "Unknown", "tea\x00"])
def test_a_label_that_cannot_be_shown_is_refused(diary, label):
    with pytest.raises(HomeharkError):
        diary.start(label, at(0))


@given(st.text("abé/\\.{}%\"'$料", min_size=1, max_size=30))
def test_a_label_stays_text(tmp_path_factory, label):
    root = tmp_path_factory.mktemp("examples")
    diary = ActionDiary(root / "ann")
    diary.start(label, at(0))
    does(diary, "unknown", 0, 10)

    (path,) = [one for one in root.rglob("*") if one.is_file()]
    assert (path.parent, read_example(path)[0]) == (root / "ann", label)
