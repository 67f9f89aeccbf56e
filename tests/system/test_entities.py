"""Real sound over RTSP, through four processes and Mosquitto, to a real Home Assistant. MQTT alone."""

import psutil
import pytest

from tests.rigs.home import Home

SENSORS = ["nursery_cry", "kitchen_cry", "kitchen_fall", "hall_fall"]


@pytest.fixture(scope="module")
def household(tmp_path_factory):
    rooms = {"Nursery": {"listen_for": "cry"}, "Kitchen": {}, "Hall": {"listen_for": "fall"}}
    with Home(tmp_path_factory.mktemp("home"), rooms, {"falls": {"sound_wait_s": 1}}) as home:
        yield home


@pytest.fixture
def assistant(home):
    assistant = home.assistant or home.add_home_assistant()
    for sensor in SENSORS:
        assistant.wait_for_state(f"binary_sensor.{sensor}", "off")
    return assistant


def turned_on(assistant):
    states = assistant.states()
    assert {states[f"binary_sensor.{sensor}"] for sensor in SENSORS} <= {"on", "off"}
    return [sensor for sensor in SENSORS if states[f"binary_sensor.{sensor}"] == "on"]


def test_a_home_assistant_that_starts_after_the_alarm_shows_it(home, fall):
    if home.assistant:
        home.assistant.kill()
    home.cameras["hall"].play(fall)
    incident = home.wait_for_stage("alarm")

    home.assistant.start() if home.assistant else home.add_home_assistant()
    home.assistant.wait_for_state("binary_sensor.hall_fall", "on")
    home.assistant.wait_for_state("binary_sensor.homehark_alarm", "on")
    assert home.assistant.attributes("binary_sensor.hall_fall")["id"] == incident["id"]


def test_a_room_has_entities_only_for_what_it_listens_for(assistant):
    states = assistant.states()
    assert not {"binary_sensor.nursery_fall", "binary_sensor.hall_cry"} & states.keys()
    assert states["binary_sensor.hall_microphone"] == states["switch.hall_listening"] == "on"
    assert -70 < float(states["sensor.hall_level"]) < 0
    devices = {device["name"] for device in assistant.ask("config/device_registry/list")}
    assert {"homehark", "Nursery", "Kitchen", "Hall"} <= devices
    complaints = [line for line in assistant.output.splitlines() if "mqtt" in line or "template" in line]
    assert not [line for line in complaints if " WARNING " in line or " ERROR " in line]


def test_a_cry_turns_on_that_rooms_sensor_and_no_other(home, assistant, cry):
    home.cameras["nursery"].play(cry)
    assistant.wait_for_state("binary_sensor.nursery_cry", "on")
    assert turned_on(assistant) == ["nursery_cry"]

    assistant.wait_for_state("binary_sensor.nursery_cry", "off")
    assistant.wait_for_state("sensor.nursery_cries_today", "1")
    assert [(one["event_type"], one["room"]) for one in home.events()] == [
        ("cry_started", "Nursery"),
        ("cry_ended", "Nursery"),
    ]


def test_a_fall_turns_on_that_rooms_sensor_and_no_other_until_it_is_resolved(home, assistant, fall):
    home.cameras["kitchen"].play(fall)
    assistant.wait_for_state("binary_sensor.homehark_alarm", "on")
    assistant.wait_for_state("binary_sensor.kitchen_fall", "on")
    assert turned_on(assistant) == ["kitchen_fall"]

    assistant.call("button.press", entity_id="button.homehark_acknowledge")
    assistant.wait_for_state("sensor.homehark_stage", "acknowledged")
    assistant.call("button.press", entity_id="button.homehark_resolve")
    assistant.wait_for_state("binary_sensor.kitchen_fall", "off")
    home.wait_for(
        lambda: assistant.attributes("event.kitchen_incident")["event_type"] == "fall_resolved", "the event"
    )
    assert {event["room"] for event in home.events()} == {"Kitchen"}


def test_speech_is_analysed_and_turns_nothing_on(home, assistant, speech):
    scored = len(home.heard.payloads("homehark/mesh/scores/sound/kitchen"))
    for camera in home.cameras.values():
        camera.play(speech)
    home.wait_until_judged()
    assert len(home.heard.payloads("homehark/mesh/scores/sound/kitchen")) >= scored + 5
    assert not home.events()
    assert not turned_on(assistant)


def test_the_listening_switch_closes_the_cameras_connection_and_outlives_restarts(home, assistant):
    def open_cameras():
        connections = psutil.Process(home.mesh["capture"].pid).net_connections()
        return sum(one.status == "ESTABLISHED" and one.raddr.port == home.rtsp.port for one in connections)

    assistant.call("switch.turn_off", entity_id="switch.kitchen_listening")
    assistant.wait_for_state("binary_sensor.kitchen_fall", "unavailable")
    home.wait_for(lambda: open_cameras() == 2, "capture to leave the kitchen's camera")

    readers = home.rtsp.output.count("is reading from path 'kitchen'")
    for service in "capture", "notify":
        home.mesh[service].kill()
    assistant.wait_for_state("binary_sensor.hall_fall", "unavailable")
    for service in "capture", "notify":
        home.mesh[service].start()
    assistant.wait_for_state("binary_sensor.hall_fall", "off")
    assistant.wait_for_state("switch.kitchen_listening", "off")
    assert home.rtsp.output.count("is reading from path 'kitchen'") == readers > 0

    assistant.call("switch.turn_on", entity_id="switch.kitchen_listening")
    assistant.wait_for_state("binary_sensor.kitchen_fall", "off")
    assert open_cameras() == 3


def test_a_room_whose_camera_is_gone_is_unavailable_not_clear(home, assistant):
    home.cameras["hall"].stop()
    try:
        assistant.wait_for_state("binary_sensor.hall_problem", "on")
        assistant.wait_for_state("binary_sensor.hall_microphone", "off")
        assistant.wait_for_state("binary_sensor.hall_fall", "unavailable")
        assert assistant.state("binary_sensor.kitchen_fall") == "off"
    finally:
        home.cameras["hall"].start()
    assistant.wait_for_state("binary_sensor.hall_fall", "off")


def test_sensitivity_set_in_home_assistant_decides_a_doubtful_cry_in_that_room_alone(
    home, assistant, doubtful_cry
):
    def set_sensitivity(**rooms):
        for room, value in rooms.items():
            assistant.call("number.set_value", entity_id=f"number.{room}_cry_sensitivity", value=value)
            assistant.wait_for_state(f"number.{room}_cry_sensitivity", str(value), str(float(value)))

    set_sensitivity(nursery=0, kitchen=100)
    try:
        for room in "nursery", "kitchen":
            home.cameras[room].play(doubtful_cry)
        assistant.wait_for_state("binary_sensor.kitchen_cry", "on")
        home.wait_for(lambda: home.events("cry_ended"), "the episode to end")
        assert home.events("cry_ended")[0]["heard_in"] == ["Kitchen"]
    finally:
        set_sensitivity(nursery=50, kitchen=50)
