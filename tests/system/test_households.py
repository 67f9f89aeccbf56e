"""Two households on one broker, under the ACL that the docs give. One of them has a device that floods."""

import re
import threading
from contextlib import ExitStack

import numpy as np

from homehark_shared.messages.sound import RATE_HZ
from tests.rigs.broker import Mosquitto
from tests.rigs.compose import ROOT
from tests.rigs.devices import pcm
from tests.rigs.mesh import Mesh
from tests.rigs.processes import wait_for
from tests.rigs.rooms import MqttMicrophone

(ACL,) = re.findall(r"```\n(pattern .*?)```", (ROOT / "docs" / "scaling.md").read_text(), re.DOTALL)


class Household:
    def __init__(self, stack, broker, folder, name):
        config = {
            "mqtt": broker.settings(name) | {"prefix": name},
            "home_assistant": {"discovery_prefix": f"{name}/discovery"},
            "rooms": [{"name": room, "source": "mqtt"} for room in ("Hall", "Loft")],
            "dashboard": {"enabled": False},
        }
        self._name = name
        self.mesh = stack.enter_context(Mesh(folder / name, config))
        self.mesh.add("run")
        self.client = stack.enter_context(
            broker.client("+/out/#", "+/discovery/#", "+/mesh/scores/#", user=name)
        )
        self.device = stack.enter_context(broker.client(user=name))
        self.hall = stack.enter_context(MqttMicrophone(self.client, f"{name}/in/hall/sound"))

    def state(self, room):
        return self.client.latest(f"{self._name}/out/room/{room}/state")

    def fall_in_the_hall(self, fall):
        wait_for(lambda: self.state("hall").get("fall") is False, "the hall to be heard")
        self.hall.play(fall, after_s=3)
        wait_for(lambda: self.state("hall")["fall"], "the fall")


def flood(device, topic, stopping):
    """A hundred seconds of restless noise a second."""
    random = np.random.default_rng(0)
    sound = pcm(random.uniform(-0.3, 0.3, RATE_HZ) * (np.arange(RATE_HZ) < RATE_HZ / 4)).tobytes()
    while not stopping.wait(0.01):
        device.publish(topic, sound)


def test_each_hears_only_its_own_and_a_flooding_device_stops_neither(tmp_path, fall):
    with ExitStack() as stack:
        broker = stack.enter_context(
            Mosquitto(tmp_path / "broker", users={"oak": "one", "elm": "two"}, acl=ACL)
        )
        oak, elm = (Household(stack, broker, tmp_path, name) for name in ("oak", "elm"))
        wait_for(lambda: elm.state("loft"), "elm to start")
        stopping = threading.Event()
        stack.callback(stopping.set)
        threading.Thread(target=flood, args=[elm.device, "elm/in/loft/sound", stopping], daemon=True).start()

        oak.fall_in_the_hall(fall)
        elm.client.publish("oak/set/home/dismiss", "")
        assert not elm.state("hall")["fall"]
        elm.fall_in_the_hall(fall)
        elm.mesh["run"].wait_for_output("elm/in/loft/sound: ")
        stopping.set()

        assert re.search(r"as oak-notify-\w{16} ", broker.output), "its client id can be guessed"
        for name, household in ("oak", oak), ("elm", elm):
            assert {message.topic.split("/")[0] for message in household.client.messages} == {name}
            assert household.client.payloads(f"{name}/discovery/device/+/config")
            assert [(one["room"], one["stage"]) for one in household.mesh.history()] == [
                ("hall", "suspected")
            ]
