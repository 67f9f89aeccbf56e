"""On a broker that every device can read and write, only the household key protects the mesh."""

import secrets
import zlib
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Probe
from homehark_shared.messages.sound import RATE_HZ, SoundFrame, SoundScores
from homehark_shared.seal import Seal
from tests.rigs.broker import Mosquitto
from tests.rigs.mesh import Mesh
from tests.rigs.processes import wait_for
from tests.rigs.rooms import MqttMicrophone

STATE, EVENTS = "homehark/out/room/hall/state", "homehark/out/home/event"
FRAMES, SCORES = "homehark/mesh/frames/sound/hall", "homehark/mesh/scores/sound/hall"
PROBES = "homehark/mesh/probes/frames/sound/hall"
ROOMS = [{"name": name, "source": "mqtt", "listen_for": "fall"} for name in ("Hall", "Loft")]


@pytest.fixture(scope="module")
def scene(tmp_path_factory, fall):
    """A running mesh, and a client without the key that has recorded a whole fall, since dismissed."""
    folder = tmp_path_factory.mktemp("home")
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(folder / "broker"))
        client = stack.enter_context(broker.client("homehark/mesh/#", "homehark/out/#"))
        mesh = stack.enter_context(Mesh(folder, {"mqtt": broker.settings(), "rooms": ROOMS})).start()
        microphone = stack.enter_context(MqttMicrophone(client, "homehark/in/hall/sound"))
        scene = SimpleNamespace(mesh=mesh, client=client, microphone=microphone)
        assert len(incidents_after_a_real_fall(scene, fall)) == 1
        scene.recorded = [one for one in client.messages if one.topic.startswith("homehark/mesh/")]
        yield scene


def incidents_after_a_real_fall(scene, fall):
    """Shows that the mesh still works, and that it has dealt with everything sent before."""
    client = scene.client
    wait_for(lambda: client.latest(STATE).get("fall") is False, "the hall to be clear")
    scene.microphone.play(np.pad(fall, (4 * RATE_HZ, RATE_HZ)))
    wait_for(lambda: not scene.microphone.playing and client.latest(STATE)["fall"], "the fall")
    client.publish("homehark/set/home/dismiss", "")
    wait_for(lambda: client.latest(EVENTS)["event_type"] == "fall_false_alarm", "the dismissal")
    return incidents(scene)


def incidents(scene):
    return {event["id"] for event in scene.client.json(EVENTS)}


def test_sound_and_vectors_are_noise_without_the_key(scene):
    sealed = [one for one in scene.recorded if one.topic in (FRAMES, "homehark/mesh/vectors/sound/hall")]
    assert len({one.topic for one in sealed}) == 2
    for message in sealed:
        assert len(zlib.compress(message.payload)) >= len(message.payload) > 1000
        with pytest.raises(HomeharkError):
            Seal(secrets.token_bytes(32)).open(message.topic, message.payload, SoundFrame)


def test_a_forged_moved_or_replayed_fall_raises_nothing_even_after_a_restart(scene, fall):
    before = incidents(scene)
    ours, theirs = Seal(bytes.fromhex(scene.mesh.key)), Seal(secrets.token_bytes(32))

    def send_all_again():
        for message in scene.recorded:
            scene.client.publish(message.topic, message.payload)
            scene.client.publish(message.topic.replace("hall", "loft"), message.payload)
            if message.topic == SCORES:
                scene.client.publish(
                    SCORES, theirs.close(SCORES, ours.open(SCORES, message.payload, SoundScores))
                )

    def all_acknowledged():
        """Or capture itself would rightly send the fall again."""
        return any(
            ours.open(PROBES, one, Probe).backlog_s == 0 for one in scene.client.payloads(PROBES)[probes:]
        )

    probes = len(scene.client.payloads(PROBES))
    wait_for(all_acknowledged)
    send_all_again()
    scene.mesh["notify"].wait_for_output("not sealed with this household's key")
    scene.mesh["notify"].kill()
    for stored in scene.mesh.data_dir.glob("homehark.db*"):  # So that it cannot simply remember the fall.
        stored.unlink()
    scene.mesh["notify"].start()
    scene.mesh["notify"].wait_for_output("connected to the broker", 2)
    send_all_again()
    assert len(incidents_after_a_real_fall(scene, fall) - before) == 1


def test_malformed_messages_get_one_line_each_and_the_rest_keeps_running(scene, fall):
    before = incidents(scene)
    cases = {
        "homehark/in/loft/sound": ("capture", "WAV", b"RIFF\0\0\0\0WAVEnonsense"),
        "homehark/mesh/frames/sound/attic": ("features", "attic", b"{}"),
        "homehark/mesh/vectors/sound/attic": ("classify", "attic", b"\x01short"),
        "homehark/mesh/scores/sound/attic": ("notify", "attic", b"\xff" * 100_000),
        "homehark/set/room/hall/fall_sensitivity": ("notify", "from 0 to 100", b"\xfe loud"),
    }
    marks = {name: len(process.output) for name, process in scene.mesh.processes.items()}
    for topic, (_, _, payload) in cases.items():
        for _ in range(3):
            scene.client.publish(topic, payload)

    assert len(incidents_after_a_real_fall(scene, fall) - before) == 1
    for service, text, _ in cases.values():
        output = scene.mesh[service].output[marks[service] :]
        assert len([line for line in output.splitlines() if text in line]) == 1, output
        assert "Traceback" not in output


def test_a_wrong_password_is_one_line_that_does_not_hold_it(tmp_path):
    with Mosquitto(tmp_path / "broker", users={"homehark": "right"}) as broker:
        mqtt = broker.settings("homehark") | {"password": "not-the-password"}
        with Mesh(tmp_path, {"mqtt": mqtt, "rooms": ROOMS}) as mesh:
            capture = mesh.add("capture")
            broker.wait_for_output("not authorised", 3)
            (line,) = capture.output.splitlines()
            assert "refused the login; check mqtt.username and mqtt.password" in line
            assert "not-the-password" not in line
            assert capture.running
