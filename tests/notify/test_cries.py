import numpy as np
import pytest

from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import ClipRequest
from homehark_shared.messages.sound import Answer, Clip, Question

NURSERIES = [{"name": name, "source": {"type": "mqtt"}, "listen_for": ["cry"]} for name in ("Left", "Right")]


def test_the_sensor_is_on_at_once_a_push_follows_twenty_seconds_and_a_minute_of_quiet_ends_it(home):
    home.cry(5, nursery=-30)
    assert home.state("room/nursery")["cry"]
    home.cry(12, nursery=-30)
    assert home.pushes("first") == []
    home.cry(30, nursery=-30)
    home.wait(45)
    home.cry(30, nursery=-30)
    home.wait(55)
    assert home.told() == ["cry_started"]
    home.wait(8)
    assert home.told() == ["cry_started", "cry_ended"]
    assert [push["title"] for push in home.pushes("first")] == ["A baby is crying"]
    assert "channel" not in home.pushes("first")[0]["data"]
    state = home.state("room/nursery")
    assert (state["cry"], state["cries_today"]) == (False, 1)
    assert state["crying_minutes_today"] == pytest.approx(77 / 60, abs=0.1)


def test_daily_totals_survive_a_restart_and_start_again_at_midnight(home):
    home.cry(10, nursery=-30)
    home.wait(70)
    home.crash()
    assert home.state("room/nursery")["cries_today"] == 1
    home.crash(down_s=13 * 3600)
    assert home.state("room/nursery")["cries_today"] == 0


def test_a_cry_belongs_to_the_nursery_even_when_a_monitor_makes_it_louder_elsewhere(home):
    home.cry(30, kitchen=-15, nursery=-40)
    home.cry(30, kitchen=-15)
    assert home.told("room") == [("cry_started", "Nursery")]
    assert home.state("room/kitchen")["cry"] is False


def test_a_monitor_switched_on_halfway_starts_no_second_episode(home):
    home.cry(20, nursery=-40)
    home.cry(20, kitchen=-15, nursery=-40)
    assert home.told("room") == [("cry_started", "Nursery")]


def test_one_baby_heard_through_a_wall_is_one_episode_and_a_second_baby_is_another(make_home):
    home = make_home(rooms=NURSERIES)
    home.cry(20, right=-45, left=-25)
    assert home.told("room") == [("cry_started", "Left")]
    home.cry(20, right=-18, left=-25)
    assert home.told("room") == [("cry_started", "Left"), ("cry_started", "Right")]


def test_a_second_baby_as_loud_as_the_first_is_noticed_in_a_room_that_heard_the_first_faintly(make_home):
    home = make_home(rooms=NURSERIES)
    home.cry(20, right=-45, left=-25)
    home.cry(20, right=-25, left=-25)
    assert home.told("room") == [("cry_started", "Left"), ("cry_started", "Right")]


def test_a_word_that_is_not_on_does_not_snooze(home):
    with pytest.raises(HomeharkError, match="ON or OFF"):
        home.command("snooze", "false")
    assert not home.state("home")["snooze"]


def test_a_snoozed_push_comes_when_the_snooze_ends_if_the_baby_still_cries(make_home):
    home = make_home(cries={"snooze_s": 60})
    home.command("snooze", "ON")
    home.command("cry_breaks_dnd", "on")
    home.cry(50, nursery=-30)
    assert home.state("room/nursery")["cry"]
    assert home.pushes("first") == []
    home.cry(15, nursery=-30)
    (push,) = home.pushes("first")
    assert push["data"]["channel"] == "alarm_stream"


def test_a_carer_is_told_only_of_the_kinds_chosen(make_home):
    home = make_home(carers=[{"name": "First", "phone": "mobile_app_first", "told_of": "fall"}])
    home.cry(30, nursery=-30)
    assert home.told() == ["cry_started"]
    assert home.pushes("first") == []


def test_a_restart_longer_than_the_quiet_time_does_not_split_an_episode(home):
    home.cry(30, nursery=-30)
    home.crash(down_s=70)
    home.cry(30, nursery=-30)
    assert home.told() == ["cry_started"]
    assert len(home.pushes("first")) == 1


def test_the_reason_is_judged_once_from_the_clip_and_rides_on_the_push_and_the_end(home):
    home.cry(12, nursery=-30)
    request = next(message for message in home.sent if isinstance(message, ClipRequest))
    home.core.evidence.received("nursery", Clip(id=request.id, samples=np.ones(160_000, np.int16)))
    question = home.sent[-1]
    home.core.on_answer(Answer(id=question.id, ticket=question.ticket, reason="hunger"))
    home.cry(20, nursery=-30)
    home.wait(70)
    assert [message.about for message in home.sent if isinstance(message, Question)] == ["reason"]
    assert home.told("reason") == [("cry_started", "unknown"), ("cry_ended", "hunger")]
    assert "hunger" in home.pushes("first")[0]["message"]


def test_a_room_ignores_the_kinds_it_does_not_listen_for(home):
    home.hear("nursery", fall=0.99)
    home.wait(5)
    assert home.events == []
    assert "fall" not in home.state("room/nursery")
