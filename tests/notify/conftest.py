"""Notify's core in a home where time is ours to move, with capture and the workers played by hand."""

import time
from datetime import UTC, datetime
from itertools import count

import numpy as np
import pytest

from homehark_notify import commands
from homehark_notify.clock import Clock
from homehark_notify.household import Household
from homehark_notify.states import device_states
from homehark_notify.storage.database import Database
from homehark_shared.config import Config
from homehark_shared.messages.activity import ACTIVITIES, ActivityScores
from homehark_shared.messages.envelope import Probe, Stamp
from homehark_shared.messages.sound import SoundScores
from homehark_shared.messages.wearer import WearerScores

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC).timestamp()
STAGES = ("frames", "vectors", "scores")
HOME = {
    "home_assistant": {"url": "http://127.0.0.1:1"},
    "rooms": [
        {"name": "Kitchen", "source": {"type": "mqtt"}},
        {"name": "Hall", "source": {"type": "mqtt"}},
        {"name": "Nursery", "source": {"type": "mqtt"}, "listen_for": ["cry"]},
    ],
    "wearers": [{"name": "Resident", "sensors": [{"placement": "waist"}]}],
    "residents": [{"name": "Resident", "phone": "mobile_app_resident"}],
    "carers": [
        {"name": "First", "phone": "mobile_app_first"},
        {"name": "Second", "phone": "mobile_app_second"},
    ],
}


class Home:
    def __init__(self, folder, **settings):
        self.config = Config.model_validate(HOME | {"data_dir": folder} | settings)
        self.elapsed_s = 0.0
        """Capture's clock, which shares no origin with notify's."""
        self.wall_jump_s = 0.0
        self.sent, self.events, self.calls = [], [], []
        self.reached = {source.id: STAGES for source in self.config.sources}
        self.health = {}
        self.doing = {wearer.id: "sitting" for wearer in self.config.wearers}
        self.movement = 0.1
        self.entities = {}
        self.model = "first"
        self._seqs = {source.id: count() for source in self.config.sources}
        self._start()

    def _start(self):
        origin_s = 12345.0 - self.elapsed_s
        self.database = Database(self.config.data_dir)
        clock = Clock(
            self.database, lambda: origin_s + self.elapsed_s, lambda: NOON + self.elapsed_s + self.wall_jump_s
        )
        self.core = Household(
            self.config, self.database, clock, lambda topic, message: self.sent.append(message)
        )
        self._probed_s = -99.0
        self._probe()

    def crash(self, down_s=1.0):
        """Nothing is saved on the way out."""
        self.database.close()
        self.elapsed_s += down_s
        self._start()

    def wait(self, seconds, step_s=0.25):
        for _ in range(round(seconds / step_s)):
            self.elapsed_s += step_s
            if self.elapsed_s - self._probed_s >= 10:
                self._probe()
            self.core.tick()
            self.events += [event.payload for event in self.core.outbox.take_events()]
            for key, call in list(self.core.outbox.calls.rows.items()):
                self.calls.append(call)
                self.core.outbox.calls.delete(key)
            self.core.save()

    def stamp(self, source, ago_s=0.0, seq=None):
        seq = next(self._seqs[source]) if seq is None else seq
        ticket = self.core.receipts.ticket
        return Stamp(
            at_s=self.elapsed_s - ago_s, source=source, boot=7, seq=seq, sent_s=self.elapsed_s, ticket=ticket
        )

    def hear(self, room, *, fall=0.0, cry=0.0, level=-30.0, floor=-60.0, ago_s=2.5, embedding=(1.0, 0.0)):
        scores = SoundScores(
            stamp=self.stamp(room, ago_s),
            level_dbfs=level,
            floor_dbfs=floor,
            detectors={"fall": "network", "cry": "network"},
            scores={"fall": [fall, fall], "cry": [cry, cry]},
            model=self.model,
            embeddings=np.array([embedding, embedding]),
        )
        self.core.on_sound(scores)
        return scores

    def cry(self, seconds, **levels):
        for _ in range(seconds):
            for room, level in levels.items():
                self.hear(room, cry=0.95, level=level)
            self.wait(1)

    def feel(self, wearer, *, fell=False, seconds=1.0):
        steps = round(seconds * 4)
        activity = ActivityScores(
            time_s=self.elapsed_s - seconds + np.arange(steps) / 4,
            belief=np.tile(np.eye(len(ACTIVITIES))[ACTIVITIES.index(self.doing[wearer])], (steps, 1)),
            movement=np.full(steps, self.movement),
            impact_s=np.array([self.elapsed_s - 1.5] * fell),
            fall=np.array([0.9] * fell),
        )
        self.core.on_motion(
            WearerScores(stamp=self.stamp(wearer, 0.25), placement="waist", activity=activity)
        )

    def command(self, name, payload="", device="home"):
        commands.obey(self.core, device, name, payload, "someone")
        self.wait(0.25)

    def tap(self, phone, title):
        buttons = [button for push in self.pushes(phone) for button in push["data"].get("actions", [])]
        action = next(button["action"] for button in reversed(buttons) if button["title"] == title)
        commands.obey(self.core, "home", *self.core.messenger.pushes.read_button(action))
        self.wait(0.25)

    def pushes(self, phone):
        return [call.data for call in self.calls if call.action == f"notify.mobile_app_{phone}"]

    def state(self, device):
        return device_states(self.core)[device]

    def told(self, *keys):
        """Each event's type, with those keys of it."""
        return [
            (event["event_type"], *map(event.get, keys)) if keys else event["event_type"]
            for event in self.events
        ]

    def _probe(self):
        self._probed_s = self.elapsed_s
        if self.entities is not None:
            self.core.context.update(self.entities, self.core.clock.now_s)
        for source, stages in self.reached.items():
            health, cause = self.health.get(source, ("ok", ""))
            for stage in stages:
                self.core.on_probe(stage, Probe(stamp=self.stamp(source, seq=0), health=health, cause=cause))
            if source in self.doing and stages == STAGES and health == "ok":
                self.feel(source, seconds=10)


@pytest.fixture
def make_home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    homes = []

    def make(**settings):
        homes.append(Home(tmp_path_factory.mktemp("data"), **settings))
        return homes[-1]

    yield make
    for home in homes:
        home.database.close()
    monkeypatch.undo()
    time.tzset()


@pytest.fixture
def home(make_home):
    return make_home()
