import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Drill, Probe


def fall(home, *, sound, wearable):
    if sound:
        home.hear("kitchen", fall=0.9)
    if wearable:
        home.doing["resident"] = "lying"
        home.feel("resident", fell=True)


@pytest.mark.parametrize(
    ("sound", "wearable", "wait_s"), [(True, True, 15), (False, True, 30), (True, False, 120)]
)
def test_the_resident_is_asked_first_and_the_wait_depends_on_the_evidence(home, sound, wearable, wait_s):
    fall(home, sound=sound, wearable=wearable)
    home.wait(wait_s - 1)
    assert home.told() == ["fall_suspected"]
    assert [push["title"] for push in home.pushes("resident")] == ["Are you OK?"]
    assert home.pushes("first") == []
    home.wait(3)
    assert home.told() == ["fall_suspected", "fall_alarm"]
    (push,) = home.pushes("first")
    assert push["data"]["push"]["sound"]["critical"] == 1
    assert (push["data"]["channel"], push["data"]["ttl"], push["data"]["priority"]) == (
        "alarm_stream",
        0,
        "high",
    )


def test_a_wearable_that_agrees_later_shortens_the_wait_and_takes_the_room(home):
    home.hear("kitchen", fall=0.9)
    home.wait(2.5)
    home.feel("resident", fell=True)
    home.wait(15)
    assert home.told("room", "wearer") == [
        ("fall_suspected", "Kitchen", None),
        ("fall_alarm", "Kitchen", "Resident"),
    ]


def test_a_wearers_fall_takes_its_room_from_a_sound_that_was_no_fall_by_itself(home):
    home.hear("hall", level=-25)
    home.hear("kitchen", level=-40)
    fall(home, sound=False, wearable=True)
    home.wait(20)
    assert home.told("room") == [("fall_suspected", "Hall")]


def test_a_wearer_who_walks_on_is_not_alarmed_for_unless_sound_agreed(make_home):
    for sound, outcome in [(False, "fall_false_alarm"), (True, "fall_alarm")]:
        home = make_home()
        fall(home, sound=sound, wearable=True)
        home.doing["resident"] = "walking"
        home.wait(35)
        assert home.told() == ["fall_suspected", outcome]


def test_a_wearer_who_walks_and_goes_down_again_is_alarmed_for(home):
    fall(home, sound=False, wearable=True)
    home.doing["resident"] = "walking"
    home.wait(21)
    home.doing["resident"] = "lying"
    home.wait(11)
    assert home.told() == ["fall_suspected", "fall_alarm"]


def test_an_unanswered_alarm_repeats_and_reaches_one_more_carer_each_time(home):
    fall(home, sound=True, wearable=True)
    home.wait(16 + 2 * 60)
    assert (len(home.pushes("first")), len(home.pushes("second"))) == (3, 2)
    assert home.told() == ["fall_suspected", "fall_alarm"]


def test_an_acknowledged_alarm_is_quiet_until_it_is_left_unresolved(home):
    fall(home, sound=True, wearable=True)
    home.wait(16)
    home.tap("first", "I'm on it")
    assert home.pushes("resident")[-1]["title"] == "Help is coming"
    home.wait(890, step_s=1)
    assert home.pushes("second") == []
    home.wait(15)
    assert len(home.pushes("second")) == 1
    home.tap("second", "I'm on it")
    home.tap("second", "Resolved")
    assert home.told("why")[1:] == [
        ("fall_alarm", "no answer"),
        ("fall_acknowledged", "First is on it"),
        ("fall_alarm", "acknowledged, but not resolved"),
        ("fall_acknowledged", "Second is on it"),
        ("fall_resolved", "Second resolved it"),
    ]
    assert home.state("room/kitchen")["fall"] is False


def test_im_ok_closes_a_suspicion_without_troubling_a_carer_and_help_alarms_at_once(home):
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    home.tap("resident", "I'm OK")
    home.wait(200)
    assert home.pushes("first") == []
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    home.tap("resident", "I need help")
    assert home.told() == ["fall_suspected", "fall_false_alarm", "fall_suspected", "fall_alarm"]


def test_an_old_button_does_not_answer_a_new_fall(home):
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    old = home.events[0]["id"]
    home.command("im_ok")
    home.wait(60)
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    with pytest.raises(HomeharkError, match="no incident"):
        home.command("im_ok", old)
    assert home.state("room/kitchen")["fall"]


def test_later_sound_neither_cancels_nor_doubles_a_fall(home):
    home.hear("kitchen", fall=0.9)
    for second in range(125):
        home.wait(1)
        home.hear("kitchen", fall=0.9 if second == 20 else 0)
    assert [event for event in home.told() if event != "fall_muted"] == ["fall_suspected", "fall_alarm"]


def test_the_room_where_a_fall_stands_highest_above_the_floor_wins_whatever_its_gain(home):
    home.hear("hall", fall=0.99, level=-10, floor=-30)
    home.wait(0.5)
    home.hear("kitchen", fall=0.7, level=-50, floor=-85)
    home.wait(5)
    assert home.told("room", "heard_in") == [("fall_suspected", "Kitchen", ["Hall", "Kitchen"])]
    assert (home.state("room/kitchen")["fall"], home.state("room/hall")["fall"]) == (True, False)


def test_two_falls_in_two_rooms_are_two_incidents_and_one_press_answers_one(home):
    home.hear("hall", fall=0.9)
    home.wait(6)
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    home.command("im_ok", "PRESS")
    assert home.told("room") == [
        ("fall_suspected", "Hall"),
        ("fall_suspected", "Kitchen"),
        ("fall_false_alarm", "Kitchen"),
    ]


def test_a_fall_found_after_an_outage_alarms_marked_late_with_its_true_time(home):
    home.wait(100)
    home.hear("kitchen", fall=0.9, ago_s=80)
    home.wait(125)
    assert home.told("late") == [("fall_suspected", True), ("fall_alarm", True)]
    assert home.events[0]["started_at"].startswith("2027-03-01T12:00:2")
    assert "reported late" in home.pushes("first")[0]["message"]


def test_speakers_ask_too(make_home):
    home = make_home(falls={"speakers": ["media_player.hall", "assist_satellite.kitchen"]})
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    spoken = {
        call.action: call.data["message"] for call in home.calls if not call.action.startswith("notify")
    }
    assert spoken.keys() == {"tts.speak", "assist_satellite.announce"}
    assert all(message.startswith("Are you OK?") for message in spoken.values())


def test_a_drill_starts_only_once_its_probe_has_crossed_the_mesh_and_is_marked_throughout(home):
    home.command("test", device="room/kitchen")
    assert isinstance(home.sent[-1], Drill)
    assert home.events == []
    probe = Probe(stamp=home.stamp("kitchen"), health="ok", drill=True)
    home.core.on_probe("scores", probe)
    home.core.on_probe("scores", probe)
    home.wait(16 + 2 * 60)
    assert home.told("drill") == [("fall_suspected", True), ("fall_alarm", True), ("fall_resolved", True)]
    assert home.pushes("second")
    assert all(push["title"].startswith("Drill: ") for push in home.pushes("first") + home.pushes("second"))


def test_a_drill_for_one_carer_troubles_nobody_else(home):
    home.command("test", "Second", device="room/kitchen")
    home.core.on_probe("scores", Probe(stamp=home.stamp("kitchen"), health="ok", drill=True))
    home.wait(200)
    assert home.told() == ["fall_alarm", "fall_resolved"]
    assert {call.action for call in home.calls} == {"notify.mobile_app_second"}


def test_a_drill_that_does_not_get_through_says_so(home):
    home.command("test", device="room/kitchen")
    home.wait(12)
    assert home.told() == ["problem"]
    assert "drill did not get through" in home.pushes("first")[0]["message"]


def test_a_real_fall_during_a_drill_is_its_own_incident(home):
    home.core.falls.drill("kitchen", None, None, home.core.clock.now_s)
    home.wait(1)
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    assert home.told("drill") == [("fall_suspected", True), ("fall_suspected", False)]


def test_a_replayed_detection_raises_nothing_in_this_run_or_the_next(home):
    scores = home.hear("kitchen", fall=0.9)
    home.wait(3)
    home.command("dismiss")
    for _ in range(2):
        home.wait(30)
        home.core.on_sound(scores)
        home.wait(3)
        home.crash()
    assert home.told() == ["fall_suspected", "fall_false_alarm"]


@settings(max_examples=25)
@given(
    crashes=st.lists(
        st.tuples(st.floats(0, 60), st.floats(0.1, 5), st.sampled_from([0, -3600, 0, -30])), max_size=4
    )
)
def test_crashes_and_clock_jumps_neither_lose_nor_double_an_alarm(make_home, crashes):
    home = make_home()
    scores = home.hear("kitchen", fall=0.9)
    for after_s, down_s, jump_s in crashes:
        home.wait(after_s)
        home.wall_jump_s += jump_s
        home.crash(down_s)
        stamp = replace(scores.stamp, ticket=home.core.receipts.ticket, sent_s=home.elapsed_s)
        home.core.on_sound(replace(scores, stamp=stamp))  # Capture resends it, never having seen an ack.
    home.wait(125)
    assert home.told() == ["fall_suspected", "fall_alarm"]
    assert home.pushes("first")


def test_a_jump_of_the_wall_clock_moves_no_timer(home):
    home.hear("kitchen", fall=0.9)
    home.wait(10)
    home.wall_jump_s = 86400
    home.wait(100)
    assert home.told() == ["fall_suspected"]
    home.wall_jump_s = -86400
    home.wait(15)
    assert home.told() == ["fall_suspected", "fall_alarm"]


def test_a_timer_that_ran_out_while_notify_was_down_fires_when_it_is_back(home):
    home.hear("kitchen", fall=0.9)
    home.wait(5)
    home.crash(down_s=600)
    home.wait(0.25)
    assert home.told() == ["fall_suspected", "fall_alarm"]


def test_an_old_open_alarm_does_not_swallow_a_new_fall_in_its_room(home):
    home.hear("kitchen", fall=0.9)
    home.wait(600, step_s=1)
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    assert home.told() == ["fall_suspected", "fall_alarm", "fall_suspected"]


@pytest.mark.parametrize(("answer", "last"), [("dismiss", "fall_suspected"), ("im_ok", "fall_false_alarm")])
def test_dismissing_one_sound_does_not_dismiss_the_thud_after_it(home, answer, last):
    for _ in range(2):
        home.hear("kitchen", fall=0.9)
        home.wait(30)
    home.command(answer)
    assert home.told()[:2] == ["fall_suspected", "fall_muted"]
    assert home.told()[-1] == last


def test_a_button_answers_the_incident_that_the_entities_show(home):
    home.hear("kitchen", fall=0.9)
    home.wait(130)
    home.feel("resident", fell=True)
    home.wait(1)
    shown = home.state("home")["incident"]["id"]
    home.command("dismiss", "PRESS")
    assert home.told("id")[-1] == ("fall_false_alarm", shown)
    assert home.state("wearer/resident")["fall"]


def test_another_resident_cannot_say_that_the_wearer_is_ok_and_answers_a_sound_for_everyone(make_home):
    home = make_home(residents=[{"name": "Resident"}, {"name": "Other", "phone": "mobile_app_other"}])
    home.feel("resident", fell=True)
    home.wait(10)
    assert home.pushes("other") == []
    home.hear("hall", fall=0.9)
    home.wait(3)
    assert home.pushes("other")[0]["data"]["actions"][0]["title"] == "Everyone is OK"


def test_with_no_carer_an_alarm_still_shows_in_home_assistants_notifications(make_home):
    home = make_home(carers=[])
    home.feel("resident", fell=True)
    home.wait(200)
    assert [call.data["title"] for call in home.calls if "persistent" in call.action] == ["Fall alarm"]
