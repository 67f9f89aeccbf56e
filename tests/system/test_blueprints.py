"""The shipped blueprints in a real Home Assistant: each fires, and no restart fires one again."""

import time

import numpy as np
import pytest

from tests.rigs.home import Home

CATCH_UP_S = 4
"""Longer than any blueprint waits before it tells of an incident that it may have missed."""


def automation(blueprint, **inputs):
    tell = {"action": "notify.mobile_app_ann", "data": {"title": blueprint, "message": "{{ message }}"}}
    use = {"path": f"homehark/{blueprint}.yaml", "input": {"actions": [tell], **inputs}}
    return {"id": blueprint, "alias": blueprint, "use_blueprint": use}


def on_every(entity):
    """What docs/entities.md tells users to write."""
    trigger = {
        "trigger": "event.received",
        "target": {"entity_id": entity},
        "options": {"event_type": ["fall_alarm"]},
    }
    tell = {"action": "notify.mobile_app_ann", "data": {"title": "own", "message": "an alarm"}}
    return {"id": "own", "alias": "own", "triggers": [trigger], "actions": [tell]}


AUTOMATIONS = [
    automation("fall_alarm"),
    automation("cry", cry="binary_sensor.nursery_cry"),
    automation("problem"),
    on_every("event.hall_incident"),
    {"id": "default", "alias": "default", "use_blueprint": {"path": "homehark/fall_alarm.yaml"}},
]


@pytest.fixture(scope="module")
def household(tmp_path_factory):
    rooms = {"Nursery": {"listen_for": "cry"}, "Hall": {"listen_for": "fall"}}
    config = {"falls": {"sound_wait_s": 1}, "watchdog": {"notice_after_s": 3600}}
    with Home(tmp_path_factory.mktemp("home"), rooms, config) as home:
        home.add_home_assistant(["ann"]).wait_for_state("binary_sensor.hall_fall", "off")
        home.assistant.automate(AUTOMATIONS)
        yield home


def told(home, title):
    return [push["message"] for push in home.assistant.pushes("ann") if push["title"] == title]


def wait_until_both_are_on(home):
    for sensor in "homehark_alarm", "nursery_cry":
        home.assistant.wait_for_state(f"binary_sensor.{sensor}", "on")


def test_an_alarm_and_a_cry_are_told_once_through_a_crash_of_each_part(home, fall, cry):
    home.cameras["nursery"].play(np.tile(cry, 40))
    home.cameras["hall"].play(fall)
    home.wait_for(lambda: all(told(home, title) for title in ("fall_alarm", "cry", "own")), "three pushes")

    for part in home.mesh["notify"], home.broker, home.assistant:
        part.kill()
        if part is not home.assistant:
            home.assistant.wait_for_state("binary_sensor.homehark_alarm", "unavailable")
        part.start()
        wait_until_both_are_on(home)
        time.sleep(CATCH_UP_S)

    for name in "fall_alarm", "cry":  # Each was asked again after the last restart, and declined.
        traces = home.assistant.ask("trace/list", domain="automation", item_id=name)
        assert {trace["script_execution"] for trace in traces} >= {"failed_conditions"}
    assert told(home, "fall_alarm") == told(home, "Fall alarm") == ["Someone may have fallen (Hall)."]
    assert told(home, "cry") == ["A baby is crying (Nursery)."]
    assert len(told(home, "own")) == 1


def test_an_alarm_and_a_cry_that_began_while_home_assistant_was_down_are_told(home, fall, cry):
    home.assistant.kill()
    home.cameras["nursery"].play(np.tile(cry, 40))
    home.cameras["hall"].play(fall)
    home.wait_for(lambda: home.events("fall_alarm") and home.events("cry_started"), "both incidents")
    home.assistant.start()
    home.wait_for(lambda: told(home, "fall_alarm") and told(home, "cry"), "both pushes")


def test_a_problem_notice_is_told(home):
    home.assistant.wait_for_state("switch.hall_listening", "on")
    home.assistant.call("switch.turn_off", entity_id="switch.hall_listening")
    home.assistant.wait_for_state("switch.hall_listening", "off")
    home.command("room/hall/test")
    try:
        (message,) = home.wait_for(lambda: told(home, "problem"), "the notice")
    finally:
        home.command("room/hall/listening", "ON")
    assert "Hall: listening is off" in message


def test_the_death_of_notify_is_told_and_not_again_when_home_assistant_restarts(home):
    by_default = {"path": "homehark/notify_down.yaml", "input": {"wait": {"seconds": 1}}}
    home.assistant.automate([automation("notify_down") | {"use_blueprint": by_default}])
    home.mesh["notify"].kill()
    home.wait_for(lambda: told(home, "homehark is not running"), "the push")
    home.wait_for(
        lambda: not home.assistant.attributes("automation.notify_down")["current"], "its run to end"
    )

    # A crash within seconds of an automation's creation makes Home Assistant forget its last run.
    home.assistant.wait_until_saved("core.entity_registry", "automation.notify_down")
    home.assistant.kill()
    home.assistant.start()

    def checks():
        return len(home.assistant.ask("trace/list", domain="automation", item_id="notify_down"))

    home.wait_for(lambda: checks() >= 2, "two more checks")
    assert len(told(home, "homehark is not running")) == 1
    home.mesh["notify"].start()
    home.assistant.automate(AUTOMATIONS)
