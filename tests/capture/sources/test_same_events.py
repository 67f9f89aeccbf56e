"""One real recording gives the same events through every source."""

import asyncio
import contextlib
import json

import aiohttp
import msgspec
import numpy as np
import pyarrow.parquet as pq
import pytest

from homehark_capture.files.motion import read_motion
from homehark_capture.files.sound import read_sound
from homehark_shared.messages.motion import Samples
from homehark_training.motion.pipeline import MotionPipeline
from homehark_training.sound.pipeline import SoundPipeline
from tests.rigs import motion_apps as apps
from tests.rigs.devices import (
    Card,
    Esphome,
    Phone,
    SecureRtspServer,
    Sender,
    WyomingMicrophone,
    listening,
    pcm,
    until,
    wav,
)
from tests.rigs.processes import free_port


def room_tone(seconds):
    return np.random.default_rng(0).normal(0, 0.001, round(seconds * 16_000))


@pytest.fixture
def scene(corpus):
    """A dummy's fall, then a baby."""
    files = [
        corpus / "audio/safe/03-667-02-100-01.opus",
        *corpus.glob("audio/donateacry/4be720ce-*-1434774932733-*"),
    ]
    fall, cry = (np.concatenate(list(read_sound(file))) for file in files)
    return np.concatenate(
        [np.zeros(32_000), 0.7 * fall / np.abs(fall).max(), np.zeros(32_000), 0.5 * cry / np.abs(cry).max()]
    )


async def test_every_sound_source_gives_the_same_fall_and_cry(scene, broker, tmp_path, monkeypatch):
    recording = np.concatenate([np.zeros(48_000), scene, np.zeros(32_000)])
    recording = pcm(recording + room_tone(len(recording) / 16_000))
    (tmp_path / "scene.wav").write_bytes(wav(recording))
    with (
        SecureRtspServer(tmp_path / "rtsp") as rtsp,
        broker.client() as client,
        contextlib.ExitStack() as stack,
    ):
        port = free_port()
        devices = {
            "card": Card(tmp_path),
            "wyoming": WyomingMicrophone(),
            "udp32": Esphome(port),
            "udp16": Esphome(port, address="127.0.0.2", bits=16),
            "http_wav": Phone(),
            "http_opus": Phone("ogg", "libopus", 48_000),
            "http_aac": Phone("adts", "aac", 44_100),
        }
        sources = {name: device.source for name, device in devices.items()}
        for name, codec in [("aac", "aac"), ("g711", "pcm_alaw"), ("opus", "libopus"), ("l16", "pcm_s16be")]:
            devices[name] = rtsp.camera(name, codec=codec, video=name == "aac")
            sources[name] = devices[name].url
        devices["rtsps"] = rtsp.camera("secure")
        devices["pcm"] = Sender(lambda block: client.publish("homehark/in/pcm/sound", block.tobytes()), 0.1)
        devices["wav"] = Sender(
            lambda block: client.publish("my/own/topic", wav(block.repeat(2), channels=2)), 1
        )
        devices["hermes"] = Sender(
            lambda block: client.publish("hermes/audioServer/hermes/audioFrame", wav(block))
        )
        sources |= {
            "rtsps": {"url": rtsp.secure_url("secure"), "ca_file": rtsp.ca_file},
            "pcm": "mqtt",
            "wav": {"topic": "my/own/topic"},
            "hermes": "hermes",
            "file": str(tmp_path / "scene.wav"),
        }
        monkeypatch.setenv("ALSA_CONFIG_PATH", str(devices["card"].config))
        for device in devices.values():
            stack.enter_context(device)
        async with listening(sources, broker=broker) as heard:
            await asyncio.gather(*(one.flows(2) for one in heard.values()))
            for device in devices.values():
                device.play(scene, after_s=1)
            await until(lambda: not any(device.playing for device in devices.values()))
            await asyncio.gather(
                *(heard[name].flows(4) for name in devices), heard["file"].reports("its end")
            )

    pipeline = SoundPipeline()

    def events(chunks):
        """Their kinds, and when each ends after the first: the devices did not start together."""
        found = sorted(pipeline.events(chunks), key=lambda event: event.start_s)
        return [event.kind for event in found], [event.end_s - found[0].end_s for event in found]

    kinds, ends_s = events([recording])
    assert kinds == ["fall", "cry"]
    assert np.array_equal(heard["file"].sound, recording)
    for name, one in heard.items():
        assert events(one.data) == (kinds, pytest.approx(ends_s, abs=2)), name


@pytest.fixture
def fall(corpus):
    """Twelve seconds of walking, falling and lying."""
    rows = [("recording", "=", "F01_SA01_R01"), ("t_ms", "<", 12_000)]
    table = pq.read_table(corpus / "motion/sisfall.parquet", filters=rows)
    acc, gyro = (np.column_stack([table[kind + axis] for axis in "xyz"]) / 100 for kind in "ag")
    return Samples(time_s=table["t_ms"].to_numpy() / 1000, acc=acc, gyro=gyro)


async def test_every_motion_source_and_export_gives_the_same_fall_and_activities(fall, broker, tmp_path):
    keys = ["time", "ax", "ay", "az", "gx", "gy", "gz"]
    table = np.column_stack([fall.time_s, fall.acc, fall.gyro])
    batches = np.array_split(table, 24)
    nested = [
        {
            "data": [
                {"ms": round(row[0] * 1000), "a": list(row[1:4] / apps.G), "w": list(np.degrees(row[4:]))}
                for row in batch
            ]
        }
        for batch in batches
    ]
    late = apps.pushes(fall, "ios")
    late[4:8] = late[7], late[5], late[6], late[4]
    published = {
        "columns": [dict(zip(keys, batch.T.tolist(), strict=True)) for batch in batches],
        "msgpack": [
            msgspec.msgpack.encode([dict(zip(keys, row, strict=True)) for row in batch.tolist()])
            for batch in batches
        ],
        "singly": [dict(zip(keys, row, strict=True)) for row in table.tolist()],
        "mapped": nested,
        "late": late,
    }
    posted = {
        platform: apps.pushes(fall, platform) for platform in ("android", "ios", "standardised", "watch")
    }
    fields = dict(zip(keys, ["ms", "a.0", "a.1", "a.2", "w.0", "w.1", "w.2"], strict=True), samples="data")
    port = free_port()
    sources = dict.fromkeys(published, "mqtt")
    sources["mapped"] = {"fields": fields, "acc_unit": "g", "gyro_unit": "deg/s"}
    for name in posted:
        sources[name] = {"listen": "127.0.0.1", "port": port, "token": name * 6}
        sources[name] |= {"standardised": name == "standardised", "watch": name == "watch"}
    sources["file"] = str(apps.write_plain(tmp_path / "fall.csv", fall))
    with broker.client() as client:
        async with listening(sensors=sources, broker=broker) as heard, aiohttp.ClientSession() as phone:
            for name, messages in published.items():
                for message in messages:
                    client.publish(f"homehark/in/{name}/waist", message)
            for name, messages in posted.items():
                for message in messages:
                    async with phone.post(
                        f"http://127.0.0.1:{port}/{name * 6}", data=json.dumps(message)
                    ) as reply:
                        assert reply.status == 200
            await until(
                lambda: all(sum(len(batch.acc) for batch in one.data) == len(table) for one in heard.values())
            )

    streams = {name: one.data for name, one in heard.items()}
    exports = [apps.write_sensor_logger(tmp_path / platform, fall, platform) for platform in posted]
    exports += [
        apps.write_phyphox(tmp_path / "phyphox", fall),
        apps.write_physics_toolbox(tmp_path / "toolbox.csv", fall),
    ]
    streams |= {f"{export.name} export": list(read_motion(export)) for export in exports}
    pipeline = MotionPipeline("waist")
    expected = list(pipeline.events([fall]))
    assert [event.kind for event in expected].count("fall") == 1

    def summary(events):
        ordered = sorted(events, key=lambda event: (event.kind, event.start_s))
        return [(event.kind, event.details) for event in ordered], [event.start_s for event in ordered]

    for name, stream in streams.items():
        assert np.allclose(np.concatenate([batch.acc for batch in stream]), fall.acc), name
        kinds, starts_s = summary(pipeline.events(stream))
        assert (kinds, pytest.approx(starts_s, abs=0.3)) == summary(expected), name
