"""Cameras, phones and Wyoming services that fail in the ways that real ones do."""

import asyncio
import contextlib
import logging
import socket
from urllib.parse import quote

import numpy as np

from homehark_shared.config.sources import STREAM_SCHEMES
from tests.rigs.cameras import RtspServer
from tests.rigs.devices import (
    Cable,
    Card,
    Phone,
    SecureRtspServer,
    WyomingMicrophone,
    listening,
    pitch_hz,
    tone,
    until,
)
from tests.rigs.processes import free_port

PASSWORD = "p@ss#w/or?d!^) %z&ü"


async def test_every_codec_keeps_its_pitch_and_pace_and_does_not_buzz(rtsp):
    formats = [("aac", 16_000), ("aac", 48_000), ("pcm_mulaw", 8000), ("pcm_alaw", 8000)]
    formats += [("libopus", 48_000), ("pcm_s16be", 48_000), ("pcm_s16be", 44_100)]
    with contextlib.ExitStack() as stack:
        cameras = {
            f"room{at}": stack.enter_context(
                rtsp.camera(f"c{at}", codec=codec, rate_hz=rate_hz, video=at % 2)
            )
            for at, (codec, rate_hz) in enumerate(formats)
        }
        for camera in cameras.values():
            camera.play(tone(120))
        async with listening({name: camera.url for name, camera in cameras.items()}) as heard:
            await until(lambda: all(len(one.sound) > 48_000 for one in heard.values()))
    for one in heard.values():
        power = np.abs(np.fft.rfft(one.sound[16_000:48_000] * np.hanning(32_000))) ** 2
        assert pitch_hz(one.sound[16_000:48_000]) == 440
        assert power[870:890].sum() > 0.99 * power.sum()
        assert one.troubles == []


async def test_each_fault_is_named_and_the_healthy_room_never_notices(rtsp):
    with rtsp.camera("good") as good, rtsp.camera("mute", codec=None, video=True) as mute:
        rooms = {
            "good": good.url,
            "mute": mute.url,
            "wrong_path": rtsp.url("nowhere"),
            "off": f"rtsp://127.0.0.1:{free_port()}/stream",
            "phone_off": f"http://127.0.0.1:{free_port()}/audio.wav",
            "wyoming_off": f"wyoming://127.0.0.1:{free_port()}",
            "not_wyoming": f"wyoming://127.0.0.1:{rtsp.port}",
        }
        async with listening(rooms) as heard:
            assert (await heard["mute"].reports("no audio track")).health == "failed"
            await heard["wrong_path"].reports("no stream at that path")
            for name in ("off", "phone_off", "wyoming_off"):
                await heard[name].reports("connection refused")
            await heard["not_wyoming"].reports("must be a microphone service")
            await heard["good"].flows(3)
    assert heard["good"].troubles == []
    assert len(heard["off"].troubles) == 1, "a lasting fault is told once, however often it is retried"


async def test_a_connection_left_half_open_is_given_up_and_made_again(rtsp):
    async def outage(one, cable):
        await one.flows()
        cable.cut()
        assert (await one.reports("sends no sound")).health == "stalled"
        cable.mend()
        await one.flows(2)

    with (
        rtsp.camera("a", video=True),
        Phone() as phone,
        WyomingMicrophone() as wyoming,
        Cable(rtsp.port) as first,
        Cable(phone.port) as second,
        Cable(wyoming.port) as third,
    ):
        rooms = {
            "camera": f"rtsp://127.0.0.1:{first.port}/a",
            "phone": f"http://127.0.0.1:{second.port}/audio",
            "wyoming": f"wyoming://127.0.0.1:{third.port}",
        }
        async with listening(rooms) as heard:
            await asyncio.gather(*map(outage, heard.values(), [first, second, third]))


async def test_a_device_that_accepts_the_connection_and_says_nothing_has_stalled():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        urls = {scheme: f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/a" for scheme in STREAM_SCHEMES}
        async with listening({name: {"url": url, "connect_s": 1} for name, url in urls.items()}) as heard:
            await until(lambda: all(one.troubles for one in heard.values()))
    assert {name: one.troubles[0].health for name, one in heard.items()} == dict.fromkeys(urls, "stalled")


async def test_a_camera_whose_video_goes_on_without_its_sound_has_stalled(rtsp):
    with rtsp.camera("a", video=True) as camera:
        async with listening({"room": camera.url}) as heard:
            await heard["room"].flows()
            camera._codec = None
            assert (await heard["room"].reports("sends no sound")).health == "stalled"


async def test_devices_that_reboot_into_another_format_come_back_at_the_right_pitch(rtsp):
    with WyomingMicrophone() as wyoming:
        async with listening({"camera": rtsp.url("a"), "wyoming": wyoming.source}) as heard:
            with rtsp.camera("a", codec="pcm_mulaw"):
                await asyncio.gather(*(one.flows() for one in heard.values()))
                wyoming.stop()
            await asyncio.gather(*(one.reports("connection was closed") for one in heard.values()))
            wyoming.repeat, wyoming.channels = 3, 2
            wyoming.start()
            with rtsp.camera("a", codec="aac", rate_hz=48_000) as camera:
                camera.play(tone(120))
                wyoming.play(tone(120))
                await asyncio.gather(
                    heard["camera"].reports("from pcm_mulaw at 8000 Hz to aac at 48000 Hz"),
                    heard["wyoming"].reports("from PCM at 16000 Hz to PCM at 48000 Hz"),
                )
                await asyncio.gather(*(one.flows(6) for one in heard.values()))
    assert [pitch_hz(one.sound[-16_000:]) for one in heard.values()] == [440, 440]


async def test_any_password_works_as_typed_and_is_never_shown(tmp_path, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    with RtspServer(tmp_path, user="ann", password=PASSWORD) as server, server.camera("a"):
        address = f"127.0.0.1:{server.port}"
        rooms = {
            "typed": f"rtsp://ann:{PASSWORD}@{address}/a",
            "escaped": f"rtsp://ann:{quote(PASSWORD, safe='')}@{address}/a",
            "apart": {"url": f"rtsp://{address}/a", "username": "ann", "password": PASSWORD},
            "wrong": f"rtsp://ann:{PASSWORD}x@{address}/a",
            "off": f"rtsp://ann:{PASSWORD}@127.0.0.1:{free_port()}/a",
            "in_query": f"http://127.0.0.1:{free_port()}/flv?user=ann&password=p@ss",
            "not_http": f"http://ann:{PASSWORD}@{address}/a",
        }
        async with listening(rooms) as heard:
            await asyncio.gather(*(heard[name].flows() for name in ("typed", "escaped", "apart")))
            await heard["wrong"].reports("login was refused")
            await asyncio.gather(*(heard[name].reports("connection refused") for name in ("off", "in_query")))
            await heard["not_http"].reports("400")
    shown = repr([one.troubles for one in heard.values()]) + caplog.text + "".join(capfd.readouterr())
    assert not [piece for piece in ("p@ss", "p%40ss", "w/o", "d!^", "ann:") if piece in shown]


async def test_rtsps_is_verified_unless_the_config_says_otherwise(tmp_path):
    with SecureRtspServer(tmp_path) as server, server.camera("a"):
        url = server.secure_url("a")
        rooms = {
            "default": url,
            "trusted": {"url": url, "ca_file": server.ca_file},
            "unchecked": {"url": url, "verify_tls": False},
        }
        async with listening(rooms) as heard:
            await heard["default"].reports("set ca_file or verify_tls")
            await asyncio.gather(heard["trusted"].flows(), heard["unchecked"].flows())
    assert heard["default"].data == []


async def test_a_phone_over_https_needs_its_certificate_and_its_login(tmp_path):
    with Phone(login=f"ann:{PASSWORD}:", tls_folder=tmp_path) as phone:
        url = f"https://ann:{PASSWORD}:@localhost:{phone.port}/audio"
        rooms = {
            "default": url,
            "trusted": {"url": url, "ca_file": phone.ca_file},
            "wrong": {"url": url, "ca_file": phone.ca_file, "password": "other"},
        }
        async with listening(rooms) as heard:
            await heard["default"].reports("set ca_file or verify_tls")
            await heard["wrong"].reports("login was refused")
            await heard["trusted"].flows()


async def test_video_is_asked_for_unless_audio_only_is_set(rtsp):
    with rtsp.camera("a", video=True), rtsp.camera("b", video=True):
        async with listening({"a": rtsp.url("a"), "b": {"url": rtsp.url("b"), "audio_only": True}}) as heard:
            await asyncio.gather(*(one.flows() for one in heard.values()))
    assert "reading from path 'a', with TCP, 2 tracks" in rtsp.output
    assert "reading from path 'b', with TCP, 1 track" in rtsp.output


async def test_closing_a_source_lets_go_of_its_device(rtsp):
    with (
        rtsp.camera("a"),
        WyomingMicrophone() as wyoming,
        Cable(rtsp.port) as first,
        Cable(wyoming.port) as second,
    ):
        rooms = {"camera": f"rtsp://127.0.0.1:{first.port}/a", "wyoming": f"tcp://127.0.0.1:{second.port}"}
        async with listening(rooms) as heard:
            await asyncio.gather(*(one.flows() for one in heard.values()))
            assert (first.open, second.open) == (1, 1)
            await asyncio.gather(*(one.close() for one in heard.values()))
            await until(lambda: (first.open, second.open) == (0, 0))


async def test_a_missing_sound_card_says_what_to_check(tmp_path, monkeypatch):
    with Card(tmp_path) as card:
        monkeypatch.setenv("ALSA_CONFIG_PATH", str(card.config))
        async with listening(
            {"there": card.source, "gone": {"type": "card", "device": "unplugged"}}
        ) as heard:
            await heard["gone"].reports("arecord -L")
            await heard["there"].flows(2)
