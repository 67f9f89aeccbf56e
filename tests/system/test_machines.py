"""Each service on a machine of its own finds what one process finds, through kills and a partition."""

import time
from contextlib import ExitStack
from datetime import datetime

import numpy as np
import pytest

from homehark.demo.signals import room_tone
from homehark_capture.simulated_wearer import simulate
from homehark_shared.messages.sound import RATE_HZ
from tests.rigs.broker import Client
from tests.rigs.devices import pcm, wav
from tests.rigs.lan import Lan, LanBroker
from tests.rigs.mesh import Mesh
from tests.rigs.motion_apps import write_plain
from tests.rigs.processes import free_port, wait_for

pytestmark = pytest.mark.timeout(600)

LENGTH_S, PARTITION_S = 200, 60
HEARD_S = {"hall": 4, "kitchen": 14, "loft": 50, "nursery": 60}
FELT_S = {"dad": 22, "mum": 75}
"""Workers die as the kitchen's fall and Dad's happen. The last three happen while capture is cut off."""
EVENTS = "homehark/out/home/event"


@pytest.fixture
def household(tmp_path, fall, cry):
    """Its devices are files, so that both deployments are given the very same samples."""
    rooms, wearers = [], []
    for room, at_s in HEARD_S.items():
        sound, event = (
            room_tone(LENGTH_S * RATE_HZ, np.random.default_rng(0)),
            cry if room == "nursery" else fall,
        )
        sound[at_s * RATE_HZ :][: len(event)] += event
        (tmp_path / f"{room}.wav").write_bytes(wav(pcm(sound.clip(-1, 1))))
        rooms.append({"name": room, "source": str(tmp_path / f"{room}.wav")})
    for wearer, at_s in FELT_S.items():
        path = write_plain(
            tmp_path / f"{wearer}.csv", simulate([("walking", at_s), ("falling", LENGTH_S - at_s)])
        )
        wearers.append({"name": wearer, "sensors": [{"placement": "waist", "source": str(path)}]})
    return {"rooms": rooms, "wearers": wearers, "dashboard": {"enabled": False}}


def found(mesh):
    """Each incident's kind and source, its confidence, and its time from the first."""
    incidents = mesh.history()
    first = min(datetime.fromisoformat(one["started_at"]) for one in incidents)
    keys = [(one["kind"], one["wearer"] or one["room"]) for one in incidents]
    assert len(set(keys)) == len(keys)
    times_s = [(datetime.fromisoformat(one["started_at"]) - first).total_seconds() for one in incidents]
    confidences = [one["confidence"] for one in incidents]
    return dict(zip(keys, confidences, strict=True)), dict(zip(keys, times_s, strict=True))


def test_six_machines_find_what_one_process_finds_as_workers_die_and_join_and_a_cable_is_cut(
    tmp_path, household
):
    with ExitStack() as stack:
        lan = stack.enter_context(Lan())
        broker = stack.enter_context(LanBroker(tmp_path / "broker", lan))
        heard = stack.enter_context(
            broker.client(EVENTS, "homehark/out/home/state", "homehark/mesh/+/sound/hall")
        )
        mqtt = broker.settings() | {"replicas": True}
        spread = stack.enter_context(Mesh(tmp_path / "spread", household | {"mqtt": mqtt}))
        alone = stack.enter_context(
            Mesh(tmp_path / "alone", household | {"mqtt": {"port": (port := free_port())}})
        )
        alone.start("run")
        heard_alone = stack.enter_context(Client(port, ["homehark/out/+/+/state"]))

        def join(*names):
            for name in names:
                spread.add(name.rstrip("123"), name=name, under=lan.machine(name)[1])

        def wait_until_joined(*names):
            for name in names:
                spread[name].wait_for_output("connected to the broker")

        def wait_until(scene_s):
            time.sleep(max(0, began_s + scene_s - time.monotonic()))

        first = "features1", "features2", "classify1", "classify2", "notify"
        join(*first)
        wait_until_joined(*first)
        join("capture")
        wait_for(lambda: heard.payloads("homehark/mesh/frames/sound/hall"), "the first fall's sound")
        began_s = time.monotonic() - HEARD_S["hall"] - 1

        wait_until(HEARD_S["kitchen"] + 1)
        frames, scores = (
            heard.payloads(f"homehark/mesh/{stage}/sound/hall") for stage in ("frames", "scores")
        )
        assert len(scores) <= len(frames), "each frame goes to one replica"
        spread["features1"].kill()
        spread["classify2"].kill()
        join("features3", "classify3")
        wait_until(FELT_S["dad"] + 2)
        spread["features2"].kill()
        spread["classify1"].kill()
        wait_until_joined("features3", "classify3")

        wait_until(HEARD_S["loft"] - 12)
        lan.cut("capture")
        time.sleep(PARTITION_S)
        assert "the capture service is not answering" in str(
            heard.latest("homehark/out/home/state")["problems"]
        )
        lan.mend("capture")

        wait_for(lambda: len({event["id"] for event in heard.json(EVENTS)}) >= 6, lambda: heard.json(EVENTS))
        wait_for(lambda: not heard.latest("homehark/out/home/state")["problem"], "the backlog to clear")
        wait_for(lambda: heard_alone.latest("homehark/out/wearer/mum/state").get("fall"), "the last fall")
        (confidences, times_s), (expected_confidences, expected_times_s) = found(spread), found(alone)
        assert len(expected_confidences) == 6
        assert confidences == pytest.approx(expected_confidences, abs=0.01)
        assert times_s == pytest.approx(expected_times_s, abs=5)
        assert [one["late"] for one in spread.history() if one["wearer"] == "mum"] == [True]
