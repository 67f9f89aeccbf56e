"""`homehark run` on its embedded broker, and a real Chromium whose microphone plays a corpus cry."""

import json
import os
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
import requests
from playwright.sync_api import expect, sync_playwright

from homehark_notify.storage.database import Database
from homehark_notify.teaching import Template
from homehark_shared.arrays import to_pcm
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.dataset import find_clips
from homehark_training.sound.rooms import at_level, noise
from tests.rigs.broker import Client
from tests.rigs.devices import tone, wav
from tests.rigs.mesh import Mesh
from tests.rigs.processes import PATIENCE_S, free_port, is_listening, program, wait_for
from tests.rigs.rooms import MqttMicrophone

HOSTILE = '=<img src=x onerror=alert(1)>"Den"/\'s'
TOKEN = "a-token-for-the-tests"
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]

expect.set_options(timeout=PATIENCE_S * 1000)


def store_template(folder):
    """A beep, as an earlier model left it."""
    database = Database(folder)
    template = Template(
        incident="20270101-120000-000000", room="porch", kind="cry", pcm=to_pcm(tone(2.5)).tobytes()
    )
    database.table("templates", Template).put(template.incident, template)
    database.save()
    database.close()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """Its ingress proxy is 127.0.0.2, so that a test can be either a stranger or Home Assistant."""
    broker_port, port = free_port(), free_port()
    config = {
        "mqtt": {"port": broker_port},
        "dashboard": {"port": port, "token": TOKEN, "hosts": ["hark.lan"], "ingress_from": "127.0.0.2"},
        "home_assistant": {"token": "secret-of-home-assistant"},
        "rooms": [
            {"name": HOSTILE, "id": "den", "source": "mqtt"},
            {"name": "Laptop", "source": "browser"},
            {"name": "Porch", "source": f"rtsp://admin:secret-of-the-camera@127.0.0.1:{free_port()}/live"},
        ],
        "wearers": [{"name": "Resident", "sensors": [{"placement": "waist"}, {"placement": "wrist"}]}],
        "falls": {"sound_wait_s": 600, "wearable_wait_s": 600},
        "cries": {"quiet_s": 3},
    }
    with ExitStack() as stack:
        mesh = stack.enter_context(Mesh(tmp_path_factory.mktemp("mesh"), config))
        store_template(mesh.data_dir)
        mesh.start("run")
        client = stack.enter_context(Client(broker_port, ["homehark/out/#", "homeassistant/#"]))
        den = stack.enter_context(MqttMicrophone(client, "homehark/in/den/sound"))
        wait_for(
            lambda: is_listening(port) and client.latest("homehark/out/room/den/state").get("fall") is False
        )
        url = f"http://127.0.0.1:{port}"

        def api(path, **query):
            return requests.get(f"{url}/api/{path}", query, headers={"Authorization": f"Bearer {TOKEN}"})

        yield SimpleNamespace(
            mesh=mesh, client=client, den=den, port=port, url=url, api=api, token=TOKEN, hostile=HOSTILE
        )


@pytest.fixture(scope="module")
def recordings(corpus):
    """A cry and a fall, from among those that the shipped network never trained on."""
    clips = find_clips(corpus)
    cry, fall = (
        next(clip for clip in clips if part in clip.path.name) for part in ("1434774932733", "03-667-02-100")
    )
    return SimpleNamespace(cry=at_level(cry.read(), -22), fall=at_level(fall.read(), -24))


@pytest.fixture(scope="module")
def chromium(recordings, tmp_path_factory):
    sound = np.pad(recordings.cry, 2 * RATE_HZ)
    microphone = tmp_path_factory.mktemp("microphone") / "cry.wav"
    microphone.write_bytes(wav(to_pcm(sound + noise(len(sound), -60, np.random.default_rng(0)))))
    flags = [
        *CHROMIUM_FLAGS,
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
    ]
    executable = program("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=flags)
        yield SimpleNamespace(browser=browser, microphone=microphone)
        browser.close()


@pytest.fixture
def page(chromium, running):
    """Signed in. A script error, a dialog or a request to another address fails the test."""
    context = chromium.browser.new_context(
        permissions=["microphone"], locale="en-GB", viewport={"width": 1200, "height": 800}
    )
    context.set_default_timeout(PATIENCE_S * 1000)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
    page.goto(f"{running.url}/#token={TOKEN}")
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def look(page):
    """With HOMEHARK_SCREENSHOTS set to a folder, saves the page as a desktop and a dark phone show it."""

    def look(name):
        for size, (width, scheme) in {"phone": (390, "dark"), "desktop": (1200, "light")}.items():
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (
                f"{name} overflows a {size}"
            )
            if folder := os.environ.get("HOMEHARK_SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{name}-{size}.png", full_page=True)
        unnamed = [
            line
            for line in page.locator("main").aria_snapshot().splitlines()
            if line.strip(" -:")
            in ("button", "link", "textbox", "combobox", "slider", "switch", "meter", "img")
        ]
        assert unnamed == [], json.dumps(unnamed)

    return look
