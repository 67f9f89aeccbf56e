"""Devices that send to homehark: over MQTT, UDP and HTTP."""

import asyncio
import io
import json
import logging
import socket

import aiohttp
import numpy as np
import pytest

from homehark_capture.sources import http, inbox
from homehark_capture.sources import listening as checks
from homehark_shared.errors import HomeharkError
from tests.rigs.devices import Esphome, Sender, listening, pcm, pitch_hz, tone, until, wav
from tests.rigs.processes import free_port, is_listening

TOKEN, OTHER_TOKEN = "a-token-of-some-length", "another-token-entirely"
BATCH = json.dumps([{"time": at / 50, "ax": 0, "ay": 0, "az": 9.8} for at in range(50)])


def pushed(port, token=TOKEN):
    return {"type": "http", "listen": "127.0.0.1", "port": port, "token": token}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(inbox, "PATIENCE_S", (1.0, 4.0))


async def test_a_retained_payload_is_never_played(broker):
    with broker.client() as client:
        client.publish("homehark/in/room/sound", wav(pcm(tone(1, pitch_hz=1000))), retain=True)
        await asyncio.sleep(0.2)
        async with listening({"room": "mqtt"}, broker=broker) as heard:
            client.publish("homehark/in/room/sound", wav(pcm(tone(1))))
            await heard["room"].flows()
    assert np.array_equal(heard["room"].sound, pcm(tone(1)))


async def test_a_malformed_message_costs_one_line_and_nothing_else(broker, caplog):
    with broker.client() as client:
        async with listening({"room": "mqtt"}, {"ann": "mqtt"}, broker=broker) as heard:
            for payload in (pcm(tone(1)).tobytes(), b"RIFF\0\0\0\0WAVEfmt ", pcm(tone(1)).tobytes()):
                client.publish("homehark/in/room/sound", payload)
            client.publish("homehark/in/ann/waist", "{oops")
            assert (await heard["ann"].reports("neither valid JSON nor msgpack")).health == "failed"
            client.publish("homehark/in/ann/waist", BATCH)
            await heard["ann"].flows()
            await until(lambda: len(heard["room"].sound) == 32_000)
    assert heard["room"].troubles == []
    assert caplog.text.count("homehark/in/room/sound: the WAV file is cut short") == 1


async def test_a_device_that_stops_has_stalled_until_it_sends_again(broker, impatient):
    with broker.client() as client:
        hermes = Sender(lambda block: client.publish("hermes/audioServer/hall/audioFrame", wav(block)))
        with hermes, Esphome(free_port()) as esphome:
            async with listening({"hall": "hermes", "bath": esphome.source}, broker=broker) as heard:
                await asyncio.gather(*(one.flows() for one in heard.values()))
                for device in (hermes, esphome):
                    device.stop()
                told = await asyncio.gather(*(one.reports("nothing arrives") for one in heard.values()))
                assert [trouble.health for trouble in told] == ["stalled", "stalled"]
                for device in (hermes, esphome):
                    device.start()
                await asyncio.gather(*(one.flows() for one in heard.values()))


async def test_digital_silence_is_a_fault_and_a_quiet_room_is_not(broker):
    quiet = np.random.default_rng(0).integers(-1, 2, 16_000 * 31).astype("<i2")
    with broker.client() as client:
        async with listening({"dead": "mqtt", "quiet": "mqtt"}, broker=broker) as heard:
            client.publish("homehark/in/quiet/sound", wav(quiet))
            client.publish("homehark/in/dead/sound", wav(np.full(16_000 * 31, 8, "<i2")))
            assert (await heard["dead"].reports("digital silence")).health == "silent"
            client.publish("homehark/in/dead/sound", wav(pcm(tone(1))))
            await heard["dead"].flows()
    assert len(heard["quiet"].sound) == len(quiet)
    assert "silent" not in [trouble.health for trouble in heard["quiet"].troubles]


async def test_udp_rooms_share_a_port_and_hear_only_their_own_senders(caplog):
    port = free_port()
    with (
        Esphome(port, address="127.0.0.1") as by_name,
        Esphome(port, address="127.0.0.2", bits=16) as by_address,
        Esphome(port, address="127.0.0.3") as stranger,
    ):
        for device, pitch in [(by_name, 300), (by_address, 500), (stranger, 700)]:
            device.play(tone(120, pitch_hz=pitch))
        async with listening(
            {"a": by_name.source | {"senders": "localhost"}, "b": by_address.source}
        ) as heard:
            await until(lambda: all(len(one.sound) > 24_000 for one in heard.values()))
    assert [pitch_hz(one.sound[-16_000:]) for one in heard.values()] == [300, 500]
    assert caplog.text.count("ignoring UDP from 127.0.0.3") == 1


async def test_udp_read_at_the_wrong_width_is_refused_not_played_slow_or_fast(impatient, monkeypatch):
    monkeypatch.setattr(checks.Pace, "OVER_S", 2.0)
    with Esphome(free_port(), bits=32) as wide, Esphome(free_port(), bits=16) as narrow:
        async with listening({"a": wide.source | {"bits": 16}, "b": narrow.source | {"bits": 32}}) as heard:
            await asyncio.gather(heard["a"].reports("much more sound"), heard["b"].reports("much less sound"))


async def test_a_port_in_use_fails_only_its_own_source_and_is_taken_once_free():
    with Esphome(free_port()) as blocked, Esphome(port := free_port()) as other:
        squatter = socket.socket(type=socket.SOCK_DGRAM)
        squatter.bind(("127.0.0.1", blocked.source["port"]))
        async with listening({"blocked": blocked.source, "other": other.source}) as heard:
            await heard["blocked"].reports("address already in use")
            await heard["other"].flows()
            squatter.close()
            await heard["blocked"].flows()
            await heard["other"].close()
            with socket.socket(type=socket.SOCK_DGRAM) as successor:
                successor.bind(("127.0.0.1", port))


async def test_http_needs_the_token_which_also_tells_wearers_apart(caplog):
    caplog.set_level(logging.DEBUG)
    port = free_port()
    async with (
        listening(sensors={"ann": pushed(port), "ben": pushed(port, OTHER_TOKEN)}) as heard,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as phone,
    ):

        async def status(path, data=BATCH, **options):
            async with phone.post(path, data=data, **options) as response:
                return response.status

        assert [await status(path) for path in ("/", "/wrong", f"/{TOKEN[:-1]}", "/%ff")] == [401] * 4
        assert await status(f"/{TOKEN}") == 200
        assert await status("/data", headers={"Authorization": f"Bearer {TOKEN}"}, expect100=True) == 200
        assert await status(f"/{TOKEN}", "{oops") == 400
        assert await status(f"/{TOKEN}", io.BytesIO(bytes(4_000_001))) == 413
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(f"POST /{TOKEN} HTTP/9\0\r\n\r\n".encode())
        assert b" 400 " in await reader.readline()
        writer.close()
        await until(lambda: sum(len(batch.acc) for batch in heard["ann"].data) == 100)
    assert heard["ben"].data == []
    assert TOKEN not in caplog.text
    assert not is_listening(port)


async def test_idle_connections_are_closed_and_cannot_crowd_out_a_phone(monkeypatch):
    monkeypatch.setattr(http, "MAX_CONNECTIONS", 3)
    monkeypatch.setattr(http, "REQUEST_S", 2.0)
    port = free_port()
    async with listening(sensors={"ann": pushed(port)}) as heard, aiohttp.ClientSession() as phone:
        idle = [await asyncio.open_connection("127.0.0.1", port) for _ in range(10)]
        async with phone.post(f"http://127.0.0.1:{port}/{TOKEN}", data=BATCH) as response:
            assert response.status == 200
        for reader, writer in idle:
            assert await reader.read() == b""
            writer.close()
    assert len(heard["ann"].data) == 1


def test_a_device_may_burst_but_not_flood():
    for size, burst in [(100, 4000), (1_000_000, 8)]:
        allowance = inbox.Allowance()
        for _ in range(burst - 1):
            allowance.charge(size, now_s=100)
        with pytest.raises(inbox.TooFast):
            for _ in range(3):
                allowance.charge(size, now_s=100)
        allowance.charge(size, now_s=102)
    with pytest.raises(HomeharkError, match="larger than 4,000,000 bytes"):
        inbox.Allowance().charge(4_000_001, now_s=0)
