import json

import jinja2
import pytest

from homehark_notify.home_assistant.discovery import discovery_payloads
from homehark_notify.home_assistant.link import is_press
from homehark_notify.states import device_states
from homehark_shared.errors import HomeharkError
from homehark_shared.topics import Topics

BODY = ["wrist", "back", "upper_arm", "forearm", "thigh", "shank"]


def test_every_template_renders_from_its_devices_real_state_and_every_command_exists(make_home):
    home = make_home(
        wearers=[{"name": "Resident", "sensors": [{"placement": place} for place in ["waist", *BODY]]}]
    )
    topics = Topics("homehark")
    states = {
        topics.state(device): json.loads(json.dumps(state))
        for device, state in device_states(home.core).items()
    }
    jinja = jinja2.Environment(undefined=jinja2.StrictUndefined)
    components = [
        one for payload in discovery_payloads(home.config).values() for one in payload["components"].values()
    ]
    assert len({component["default_entity_id"] for component in components}) == len(components)
    for component in components:
        for key in {"value_template", "json_attributes_template"} & component.keys():
            rendered = jinja.from_string(component[key]).render(value_json=states[component["state_topic"]])
            assert key == "value_template" or isinstance(json.loads(rendered), dict)
        if "command_topic" in component:
            device, _, name = component["command_topic"].removeprefix("homehark/set/").rpartition("/")
            try:
                home.command(
                    name, {"switch": "ON", "number": "5"}.get(component["platform"], "PRESS"), device
                )
            except HomeharkError as error:
                assert "no incident" in str(error) or "no such template" in str(error)


def test_a_kind_that_a_room_does_not_listen_for_makes_no_entity(home):
    nursery = discovery_payloads(home.config)["homeassistant/device/homehark-room-nursery/config"]
    assert "cry" in nursery["components"]
    assert "fall" not in json.dumps(nursery)


def test_a_rooms_name_reaches_no_topic_id_or_template(make_home):
    name = "{{ 7*7 }}/#+ <b>"
    home = make_home(rooms=[{"name": name, "source": {"type": "mqtt"}}])
    payload = discovery_payloads(home.config)["homeassistant/device/homehark-room-7_7_b/config"]
    assert payload["device"]["name"] == name
    assert "7*7" not in json.dumps(payload["components"])


@pytest.mark.parametrize(
    ("device", "name", "payload"),
    [
        ("room/kitchen", "fall_sensitivity", "nan"),
        ("room/kitchen", "fall_sensitivity", "101"),
        ("room/kitchen", "listening", "maybe"),
        ("room/attic", "listening", "OFF"),
        ("wearer/kitchen", "record", "cooking"),
        ("home", "explode", ""),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(home, device, name, payload):
    before = device_states(home.core)
    with pytest.raises(HomeharkError):
        home.command(name, payload, device)
    assert device_states(home.core) == before


NOW, EARLIER = "2027-03-01T12:00:00+00:00", "2027-02-01T08:00:00+00:00"


@pytest.mark.parametrize(
    ("entity", "before", "after", "pressed"),
    [
        ("event.button", EARLIER, NOW, True),
        ("input_button.ok", "unknown", NOW, True),
        ("event.button", "unknown", EARLIER, False),
        ("event.button", "unavailable", NOW, False),
        ("event.button", NOW, NOW, False),
        ("binary_sensor.button", "off", "on", True),
        ("binary_sensor.button", "on", "off", False),
        ("binary_sensor.button", "unknown", "on", False),
        ("binary_sensor.button", "off", "unavailable", False),
    ],
)
def test_only_a_real_press_says_im_ok(entity, before, after, pressed):
    states = [{"entity_id": entity, "state": state, "last_changed": NOW} for state in (before, after)]
    assert is_press(*states) == pressed
