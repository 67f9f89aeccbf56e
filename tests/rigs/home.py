"""A whole household: a camera in each room, a broker, the four services and perhaps Home Assistant."""

from contextlib import ExitStack

import numpy as np

from homehark_shared.config.section import slug
from homehark_shared.messages.sound import RATE_HZ
from tests.rigs.cameras import RtspServer
from tests.rigs.compose import ComposeBroker
from tests.rigs.home_assistant import HomeAssistant
from tests.rigs.mesh import SERVICES, Mesh
from tests.rigs.processes import wait_for

SETTLE_S = 3
"""Long enough for a gate to learn its floor, and for a sound's last frame to leave capture."""


class Home(ExitStack):
    """Use it in `with`. The broker and the logins are those of the Compose deployment.

    `rooms` maps names to their settings, and `config` is the rest of `homehark.yaml`. With `phones`,
    Home Assistant runs from the start and homehark is given its API. `under` has a command to run a
    service with, and `gains_db` turns a room's microphone up or down.
    """

    def __init__(self, folder, rooms, config=None, *, phones=(), under=None, gains_db=None):
        super().__init__()
        self.folder = folder
        self.assistant = None
        self._gains_db = gains_db or {}
        self._forgotten = 0
        self._rooms, self._phones, self._under = rooms, phones, under or {}
        self._config = {"cries": {"quiet_s": 4}, **(config or {})}

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def _start(self):
        self.broker = self.enter_context(ComposeBroker(self.folder / "compose"))
        self.heard = self.enter_context(self.broker.client("homehark/#", user="tap"))
        self._commands = self.enter_context(self.broker.client(user="homeassistant"))
        self.rtsp = self.enter_context(RtspServer(self.folder / "rtsp"))
        self.cameras = {
            slug(name): self.enter_context(self.rtsp.camera(slug(name), block_s=0.064))
            for name in self._rooms
        }
        for room, gain_db in self._gains_db.items():
            self.cameras[room].gain_db = gain_db
        config = self._config | {"mqtt": self.broker.settings()}
        config["rooms"] = [
            {"name": name, "source": self.cameras[slug(name)].url, **room}
            for name, room in self._rooms.items()
        ]
        if self._phones:
            config["home_assistant"] = self.add_home_assistant(self._phones).settings()
        self.mesh = self.enter_context(Mesh(self.folder / "mesh", config))
        for service in SERVICES:
            self.mesh.add(service, env=self.broker.environment(service), under=self._under.get(service, ()))
        self.calm_down()

    def add_home_assistant(self, phones=()):
        assistant = HomeAssistant(self.folder / "hass", self.broker, user="homeassistant", phones=phones)
        self.assistant = self.enter_context(assistant)
        return assistant

    def state(self, device="home"):
        return self.heard.latest(f"homehark/out/{device}/state")

    def events(self, *types):
        """The home's events, of these types if any are named."""
        events = self.heard.json("homehark/out/home/event")[self._forgotten :]
        return [event for event in events if not types or event["event_type"] in types]

    def forget_events(self):
        self._forgotten += len(self.events())
        if self.assistant:
            self.assistant.receiver.pushes.clear()

    def command(self, topic, payload=""):
        wait_for(lambda: self._commands.ready, "the broker")
        self._commands.publish(f"homehark/set/{topic}", payload)

    def wait_for(self, condition, what):
        """As `processes.wait_for`, and a failure shows the home's state and the services' logs."""

        def described():
            states = {
                device: self.state(device) for device in ["home", *(f"room/{id}" for id in self.cameras)]
            }
            logs = [f"--- {name}\n{one.output[-1500:]}" for name, one in self.mesh.processes.items()]
            return "\n".join([what, str(states), *logs])

        return wait_for(condition, described)

    def wait_for_stage(self, *stages):
        """Returns the most urgent incident once it is at one of these stages."""
        state = self.wait_for(lambda: (now := self.state()).get("stage") in stages and now, f"stage {stages}")
        return state["incident"]

    def wait_until_listening(self):
        """Until every room is heard from end to end, and has nothing open."""

        def clear(room):
            state = self.state(f"room/{room}")
            return {state[kind] for kind in ("fall", "cry") if kind in state} == {False}

        self.wait_for(lambda: all(map(clear, self.cameras)), "every room to be clear")

    def wait_until_judged(self):
        """Until all that was played has been through notify: a later probe takes the same queues."""
        self._play_silence(SETTLE_S)
        topics = [f"homehark/mesh/probes/scores/sound/{room}" for room in self.cameras]
        before = {topic: len(self.heard.payloads(topic)) for topic in topics}
        self.wait_for(lambda: all(len(self.heard.payloads(one)) > before[one] for one in topics), "probes")

    def calm_down(self):
        """Ends whatever a test left playing or open."""
        for camera in self.cameras.values():
            camera.hush()
        while incident := self.state().get("incident"):
            self.command("home/dismiss", incident["id"])
            self.wait_for(lambda: self.state()["incident"].get("id") != incident["id"], "a dismissal")
        self.wait_until_listening()
        self._play_silence(SETTLE_S)

    def _play_silence(self, seconds):
        for camera in self.cameras.values():
            camera.play(np.zeros(seconds * RATE_HZ))
        wait_for(lambda: not any(camera.playing for camera in self.cameras.values()), "the sound to end")
