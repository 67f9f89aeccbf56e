"""`kill -9` of notify, the broker or a real Home Assistant, at each step of a fall.

A run's seed picks the step, the victim and the timing; every 21 seeds cover each pair.
`KILL_RUNS` sets the number of runs.
"""

import os
import random
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from tests.rigs.home import Home

STEPS = ["falling", "suspected", "alarm", "second carer", "acknowledging", "acknowledged", "resolving"]
VICTIMS = ["notify", "broker", "home assistant"]
RUNS = int(os.environ.get("KILL_RUNS", len(STEPS)))
PRESS_AGAIN_S = 3

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def household(tmp_path_factory):
    config = {
        "residents": [{"name": "Dad", "phone": "mobile_app_dad"}],
        "carers": [{"name": "Ann", "phone": "mobile_app_ann"}, {"name": "Bob", "phone": "mobile_app_bob"}],
        "falls": {"sound_wait_s": 1.5, "repeat_s": 1.5, "unresolved_s": 2},
    }
    rooms = {"Hall": {"listen_for": "fall"}}
    with Home(tmp_path_factory.mktemp("home"), rooms, config, phones=["dad", "ann", "bob"]) as home:
        yield home


class Run:
    def __init__(self, home, seed):
        self.home = home
        self._step = STEPS[seed % len(STEPS)]
        self._victim = [home.mesh["notify"], home.broker, home.assistant][seed % len(VICTIMS)]
        self._random = random.Random(seed)

    def reach(self, step):
        if step == self._step:
            latest_s = 4 if step == "falling" else self._random.choice([0.01, 0.15, 1.5])
            time.sleep(self._random.uniform(0, latest_s))
            self._victim.kill()
            time.sleep(self._random.uniform(0, 2))
            self._victim.start()

    def pushed(self, phone, text):
        pushes = self.home.assistant.pushes(phone)
        return [push for push in pushes if text in f"{push.get('title')} {push['message']}"]

    def wait_for_push(self, phone, text):
        return self.home.wait_for(lambda: self.pushed(phone, text), f"{text!r} on {phone}'s phone")

    def press(self, command, step, outcome):
        """A command sent to a dead broker or notify is gone, so this presses again as a person would."""
        self.home.command(f"home/{command}")
        self.reach(step)
        pressed_s = time.monotonic()

        def obeyed():
            nonlocal pressed_s
            if not (done := outcome()) and time.monotonic() - pressed_s > PRESS_AGAIN_S:
                pressed_s = time.monotonic()
                self.home.command(f"home/{command}")
            return done

        self.home.wait_for(obeyed, f"{command} to be obeyed")


@pytest.mark.parametrize(
    "seed", range(RUNS), ids=lambda seed: f"{seed}-{VICTIMS[seed % len(VICTIMS)]}-{STEPS[seed % len(STEPS)]}"
)
def test_no_fall_timer_or_push_is_lost_and_no_fall_is_doubled(home, fall, seed):
    run, began_at = Run(home, seed), datetime.now(UTC) - timedelta(seconds=3)
    home.cameras["hall"].play(fall)
    run.reach("falling")
    incident = home.wait_for_stage("suspected", "alarm")
    run.reach("suspected")
    home.wait_for_stage("alarm")
    run.reach("alarm")
    run.wait_for_push("bob", "No answer")
    run.reach("second carer")
    run.press(
        "acknowledge",
        "acknowledging",
        lambda: home.events("fall_acknowledged") or run.pushed("bob", "is on it"),
    )
    run.reach("acknowledged")
    run.wait_for_push("ann", "Acknowledged, but not resolved")
    run.press("resolve", "resolving", lambda: home.state()["stage"] == "clear")

    for carer in "ann", "bob":
        for text in "No answer", "is on it", "resolved it":
            run.wait_for_push(carer, text)
    for text in "Are you OK?", "Help is coming", "clear_notification":
        run.wait_for_push("dad", text)
    home.assistant.wait_for_state("binary_sensor.hall_fall", "off")

    (stored,) = [one for one in home.mesh.history() if datetime.fromisoformat(one["started_at"]) > began_at]
    assert (stored["id"], stored["stage"], stored["room"]) == (incident["id"], "resolved", "hall")
    events = [event for event in home.events() if event["event_type"] != "problem"]
    assert {event["id"] for event in events} <= {incident["id"]}
    assert Counter(event["why"] for event in events) <= Counter(why for _, why in stored["history"])
