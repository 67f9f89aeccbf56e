"""SIGTERM to each service and to a real broker, and what each service tells whoever operates it."""

import json
import random
import time
from contextlib import ExitStack
from types import SimpleNamespace

import niquests
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from homehark_shared.messages.sound import RATE_HZ
from tests.rigs.broker import Mosquitto
from tests.rigs.cameras import RtspServer
from tests.rigs.mesh import SERVICES, Mesh
from tests.rigs.processes import free_port, wait_for

STATE, EVENTS = "homehark/out/room/hall/state", "homehark/out/home/event"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder / "broker"))
        client = stack.enter_context(broker.client("homehark/out/#", "homehark/status"))
        camera = stack.enter_context(
            stack.enter_context(RtspServer(folder / "rtsp")).camera("hall", block_s=0.064)
        )
        rooms = [{"name": "Hall", "source": camera.url, "listen_for": "fall"}]
        config = {"mqtt": broker.settings(), "rooms": rooms, "monitoring": {"json_logs": True}}
        mesh, ports = stack.enter_context(Mesh(folder, config)), {name: free_port() for name in SERVICES}
        for service, port in ports.items():
            mesh.add(service, env={"HOMEHARK_MONITORING_PORT": str(port)})
        wait_for(lambda: client.latest(STATE).get("fall") is False, "the hall to be heard")
        yield SimpleNamespace(broker=broker, client=client, camera=camera, mesh=mesh, ports=ports)


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_has_a_health_check_metrics_and_structured_logs(scene, service):
    address = f"http://127.0.0.1:{scene.ports[service]}"
    assert wait_for(lambda: (answer := niquests.get(f"{address}/healthz")).ok and answer.json()) == {
        service: True
    }
    families = text_string_to_metric_families(niquests.get(f"{address}/metrics").text)
    values = {
        (one.name, one.labels.get("outcome")): one.value for family in families for one in family.samples
    }
    assert values["homehark_connected", None] == 1
    for key in [("homehark_messages_total", "sent"), ("process_resident_memory_bytes", None)]:
        assert values[key] > 0
    lines = [json.loads(line) for line in scene.mesh[service].output.splitlines()]
    assert {*lines[0]} == {"time", "level", "logger", "message"}
    assert f"homehark.{service}" in {line["logger"] for line in lines}


@pytest.mark.parametrize("victim", ["broker", *reversed(SERVICES)])
def test_a_stop_and_a_start_around_a_fall_leave_one_incident(scene, fall, victim):
    """Capture holds sound only in memory, so it is stopped once it has passed the fall on."""
    client, before = scene.client, len(scene.mesh.history())
    process = scene.broker if victim == "broker" else scene.mesh[victim]
    scene.camera.play(np.pad(fall, (3 * RATE_HZ, 0)))
    time.sleep(random.Random(victim).uniform(3, 5))
    if victim == "capture":
        wait_for(lambda: client.latest(STATE)["fall"], "the fall")
    assert process.stop() == 0
    if victim == "notify":
        wait_for(lambda: client.payloads("homehark/status")[-1] == b"offline", "its goodbye")
    process.start()
    wait_for(lambda: client.latest(STATE)["fall"], "the fall")

    def dismissed():
        client.publish("homehark/set/home/dismiss", "")
        return client.latest(STATE)["fall"] is False

    wait_for(dismissed, "the dismissal")
    assert len(scene.mesh.history()) == before + 1
    assert "Traceback" not in process.output
