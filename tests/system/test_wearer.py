"""A real recording from a waist sensor, published over MQTT in real time, seen in a real Home Assistant."""

import time

import numpy as np

from homehark_training.motion.corpus import load
from tests.rigs.home import Home

BATCH_S = 0.5


def publish(device, samples, start_s):
    """Yields after each batch."""
    time_s = samples.time_s - samples.time_s[0]
    for batch in np.split(
        np.arange(len(time_s)), np.searchsorted(time_s, np.arange(BATCH_S, time_s[-1], BATCH_S))
    ):
        time.sleep(max(0, start_s + time_s[batch[-1]] - time.time()))
        rows = np.column_stack([start_s + time_s[batch], samples.acc[batch], samples.gyro[batch]]).tolist()
        names = ["time", "ax", "ay", "az", "gx", "gy", "gz"]
        device.publish(
            "homehark/in/dad/waist", {"samples": [dict(zip(names, row, strict=True)) for row in rows]}
        )
        yield


def test_a_walk_that_ends_in_a_fall_changes_the_wearers_entities(tmp_path, corpus):
    recording = next(one for one in load(corpus, "sisfall") if one.detail == "F01")
    config = {
        "wearers": [{"name": "Dad", "sensors": [{"placement": "waist"}]}],
        "falls": {"wearable_wait_s": 1},
    }
    with Home(tmp_path, {}, config) as home, home.broker.client(user="devices") as device:
        assistant = home.add_home_assistant()
        assistant.wait_for_state("binary_sensor.dad_connected", "off")
        assert assistant.state("binary_sensor.dad_fall") == "unavailable"

        seen = [assistant.states() for _ in publish(device, recording.samples, time.time())]

        assistant.wait_for_state("binary_sensor.dad_fall", "on")
        assistant.wait_for_state("binary_sensor.homehark_alarm", "on")
        assert assistant.attributes("binary_sensor.dad_fall")["wearer"] == "Dad"
        walking = [states for states in seen if states["sensor.dad_activity"] == "walking"]
        assert walking, [states["sensor.dad_activity"] for states in seen]
        assert walking[0]["binary_sensor.dad_fall"] == "off"
        assert walking[0]["binary_sensor.dad_connected"] == walking[0]["binary_sensor.dad_worn"] == "on"
        assistant.wait_for_state("sensor.dad_activity", "lying")
