"""From a fall to people's phones and back, through a real Home Assistant."""

import pytest

from tests.rigs.home import Home

PEOPLE = {
    "residents": [{"name": "Dad", "phone": "mobile_app_dad"}],
    "carers": [{"name": "Ann", "phone": "mobile_app_ann"}, {"name": "Bob", "phone": "mobile_app_bob"}],
}


@pytest.fixture(scope="module")
def household(tmp_path_factory):
    config = PEOPLE | {
        "falls": {"sound_wait_s": 4, "confirmed_wait_s": 1, "repeat_s": 6},
        "cries": {"quiet_s": 4, "push_after_s": 2},
    }
    with Home(tmp_path_factory.mktemp("home"), {"Kitchen": {}}, config, phones=["dad", "ann", "bob"]) as home:
        yield home


def push(home, phone, title):
    def arrived():
        return [one for one in home.assistant.pushes(phone) if one.get("title") == title]

    return home.wait_for(arrived, f"{title!r} on {phone}'s phone")[0]


def tap(home, phone, notification, button):
    (action,) = [one["action"] for one in notification["data"]["actions"] if one["title"] == button]
    home.assistant.tap(phone, action)


def test_a_carer_acknowledges_an_alarm_from_the_push_and_nobody_else_is_called(home, fall):
    home.cameras["kitchen"].play(fall)
    push(home, "dad", "Are you OK?")
    alarm = push(home, "ann", "Fall alarm")
    tap(home, "ann", alarm, "I'm on it")
    home.assistant.wait_for_state("sensor.homehark_stage", "acknowledged")

    assert "Kitchen" in alarm["message"]
    assert alarm["data"]["push"]["sound"]["critical"] == 1
    assert alarm["data"]["channel"] == "alarm_stream"
    push(home, "dad", "Help is coming")
    tap(home, "ann", push(home, "ann", "Ann is on it."), "Resolved")
    push(home, "ann", "Ann resolved it.")
    home.assistant.wait_for_state("binary_sensor.kitchen_fall", "off")
    assert not home.assistant.pushes("bob")


def test_an_unanswered_alarm_reaches_the_second_carer_whose_button_works_after_a_restart(home, fall):
    home.cameras["kitchen"].play(fall)
    alarm = push(home, "bob", "Fall alarm")
    assert [one["push_token"] for one in home.assistant.receiver.pushes[:2]] == ["dad", "ann"]

    home.assistant.kill()
    home.assistant.start()
    tap(home, "bob", alarm, "I'm on it")
    push(home, "ann", "Bob is on it.")


def test_a_button_tapped_while_notify_is_down_is_kept_by_the_blueprint(home, fall):
    home.assistant.automate([{"id": "taps", "use_blueprint": {"path": "homehark/keep_taps.yaml"}}])
    home.cameras["kitchen"].play(fall)
    alarm = push(home, "ann", "Fall alarm")
    home.mesh["notify"].kill()
    home.assistant.wait_for_state("binary_sensor.homehark_problem", "unavailable")
    tap(home, "ann", alarm, "I'm on it")
    home.mesh["notify"].start()
    push(home, "ann", "Ann is on it.")


def test_a_resident_who_is_ok_alarms_nobody(home, fall):
    home.cameras["kitchen"].play(fall)
    tap(home, "dad", push(home, "dad", "Are you OK?"), "I'm OK")
    home.wait_for(
        lambda: home.assistant.pushes("dad")[-1]["message"] == "clear_notification", "the question to go"
    )
    assert [event["event_type"] for event in home.events()] == ["fall_suspected", "fall_false_alarm"]
    assert not home.assistant.pushes("ann")


def test_an_episode_of_crying_is_pushed_once(home, cry):
    home.cameras["kitchen"].play(cry)
    home.wait_for(lambda: home.events("cry_ended"), "the episode to end")
    push(home, "ann", "A baby is crying")
    assert len(home.assistant.pushes("ann")) == 1


def test_the_test_button_sends_a_marked_drill(home):
    home.assistant.call("button.press", entity_id="button.kitchen_test")
    push(home, "dad", "Drill: Are you OK?")
    push(home, "ann", "Drill: Fall alarm")
