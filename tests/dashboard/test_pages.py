import csv
import json
import re
import threading
import time
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect

from homehark_training.motion.corpus import load
from tests.rigs.processes import wait_for


def go(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def newest(running, **filters):
    return next(iter(running.api("incidents", **filters).json()), None)


def with_clip(running, **filters):
    return wait_for(lambda: (one := newest(running, **filters)) and one["clips"] and one, "a clip")


@contextmanager
def worn(running, placement, samples, speed=1):
    """Publishes a recording as a device would."""
    stopping, origin_s = threading.Event(), time.time()

    def publish():
        seconds = samples.time_s - samples.time_s[0]
        for second in range(int(seconds[-1]) + 1):
            now = seconds.astype(int) == second
            values = np.column_stack([origin_s + seconds, samples.acc, samples.gyro])[now].T.tolist()
            columns = dict(zip(["time", "ax", "ay", "az", "gx", "gy", "gz"], values, strict=True))
            if stopping.wait(1 / speed):
                return
            running.client.publish(f"homehark/in/resident/{placement}", columns)

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def test_without_the_token_there_is_only_a_sign_in_form(page, running):
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.get_by_label("Token").fill(running.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Rooms")).to_be_visible()
    assert running.token not in page.url


def test_a_room_shows_its_level_and_health_and_its_controls_work_by_keyboard(page, running):
    den, porch = (page.get_by_role("article", name=name) for name in (running.hostile, "Porch"))
    expect(den.get_by_role("heading")).to_have_text(running.hostile)
    expect(den.get_by_text("Clear")).to_be_visible()
    expect(den.get_by_role("meter", name="Level")).to_have_attribute("aria-valuenow", re.compile(r"^0\.[23]"))
    expect(porch.get_by_text("Problem")).to_be_visible()

    def state():
        return running.client.latest("homehark/out/room/den/state")

    den.get_by_role("slider", name="Cry sensitivity").focus()
    page.keyboard.press("ArrowRight")
    wait_for(lambda: state()["cry_sensitivity"] == 55)
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    expect(den.get_by_text("Not listening")).to_be_visible()
    assert state()["listening"] is False
    page.keyboard.press("Space")
    expect(den.get_by_text("Clear")).to_be_visible()


def test_a_fall_comes_first_is_answered_and_shows_its_evidence(page, look, running, recordings):
    go(page, "System")
    running.den.play(recordings.fall, after_s=3)
    page.get_by_role("link", name="Go to Home to answer").click()
    press(page, "I need help")
    expect(page.get_by_role("heading", name=f"Fall · {running.hostile}")).to_be_visible()
    press(page, "I'm on it")
    expect(page.get_by_text("Acknowledged", exact=True)).to_be_visible()
    look("home")
    press(page, "Resolved")
    expect(page.get_by_text("No open incidents")).to_be_visible()

    with_clip(running, kind="fall")
    go(page, "History")
    page.locator("summary", has_text="Fall").first.click()
    expect(page.get_by_role("img", name="Spectrogram")).to_be_visible()
    expect(page.get_by_label("The clip", exact=True)).to_have_js_property("duration", 10)
    expect(page.get_by_text("dB above its floor")).to_be_visible()
    expect(page.get_by_text("Someone at the dashboard is on it")).to_be_visible()
    press(page, "A real fall")
    expect(page.get_by_role("button", name="A real fall")).to_have_attribute("aria-pressed", "true")
    assert len(list(running.mesh.data_dir.glob("labelled/sounds/fall/*/*.wav"))) == 1
    press(page, "Not a fall")
    expect(page.get_by_text(re.compile("too like a real fall|are now ignored"))).to_be_visible()
    assert len(list(running.mesh.data_dir.glob("labelled/sounds/other/*/*.wav"))) == 1
    press(page, "A real fall")
    wait_for(lambda: [one["room"] for one in running.api("templates").json()] == ["porch"])


def test_a_template_can_be_heard_and_removed(page, running):
    go(page, "Teach")
    template = page.get_by_role("article").filter(has_text="Not a cry · Porch")
    expect(template.get_by_text("Ignored", exact=True)).to_be_visible()
    press(template, "Listen")
    expect(template.get_by_label("The ignored sound")).to_have_js_property("duration", 2.5)
    press(template, "Remove")
    expect(template).to_have_count(0)
    assert running.api("templates").json() == []


def test_the_browsers_microphone_is_a_room_whose_cry_can_be_labelled_and_charted(page, look, running):
    go(page, "Try it")
    press(page, "Use this microphone")
    expect(page.get_by_role("heading", name="Crying · Laptop")).to_be_visible()
    look("try")
    with_clip(running, room="laptop")
    press(page, "Stop the microphone")

    go(page, "Teach")
    page.locator("summary", has_text="Crying · Laptop").first.click()
    page.get_by_label("Why the baby cried").select_option("Hunger")
    expect(page.get_by_role("article", name="Why the baby cries")).to_contain_text("hunger: 1")

    go(page, "History")
    expect(page.get_by_role("group", name="Crying by hour and day").get_by_role("img").first).to_be_visible()
    page.locator("summary", has_text="Crying").first.click()
    expect(page.get_by_role("img", name="Spectrogram")).to_be_visible()
    look("history")


def test_the_history_filters_and_exports_a_hostile_name_as_text(page, running):
    go(page, "System")
    press(page, "Send a drill")
    page.get_by_role("link", name="Go to Home to answer").click()
    press(page, "Dismiss")
    go(page, "History")
    page.get_by_label("Where").select_option(label=running.hostile)
    page.get_by_label("What").select_option("Falls")
    page.get_by_label("Day", exact=True).fill(newest(running)["started_at"][:10])
    expected = running.api("incidents", room="den", kind="fall").json()
    expect(page.locator("summary", has_text=running.hostile)).to_have_count(len(expected))
    expect(page.locator("summary")).to_have_count(len(expected))
    with page.expect_download() as download:
        press(page, "Export CSV")
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [(row["id"], row["room"]) for row in rows] == [
        (one["id"], f"'{running.hostile}") for one in expected
    ]
    page.get_by_label("Day", exact=True).fill("2001-01-01")
    expect(page.get_by_text("No incidents match")).to_be_visible()


def test_a_dropped_recording_shows_its_events_and_a_bad_one_says_why(page, look, chromium):
    go(page, "Try it")
    chooser = page.get_by_label("Drop in or choose")
    chooser.set_input_files({"name": "../<b>notes.wav", "mimeType": "audio/wav", "buffer": b"not sound"})
    expect(page.get_by_text("<b>notes.wav: it is not audio")).to_be_visible()
    chooser.set_input_files(chromium.microphone)
    expect(page.get_by_role("region", name="Events").get_by_role("rowheader")).to_have_text(["Cry"])
    look("upload")


def test_a_wearer_shows_an_activity_a_day_and_a_falls_trace(page, look, running, corpus):
    recording = next(one for one in load(corpus, "sisfall") if one.name == "F01_SA01_R01")
    with worn(running, "waist", recording.samples):
        expect(page.get_by_role("heading", name="Fall · Resident")).to_be_visible()
        wearer = page.get_by_role("article", name="Resident")
        expect(wearer.locator("p.big")).to_have_text("Lying")
        with_clip(running, wearer="resident")
    expect(wearer.locator("figcaption")).to_contain_text("1 min")
    look("wearer")
    press(page, "I'm OK")
    go(page, "History")
    page.locator("summary", has_text="Resident").first.click()
    expect(page.get_by_role("img", name="Motion trace")).to_be_visible()
    expect(page.get_by_text("Felt by the sensor that Resident wears")).to_be_visible()


def test_recorded_actions_train_a_model_with_scores_and_there_is_a_way_back(page, look, running, corpus):
    go(page, "Teach")
    course = page.get_by_role("article", name="Actions: Resident")
    examples = running.mesh.data_dir / "examples" / "resident"
    takes = load(corpus, "wisdm")
    for count, (label, take) in enumerate([("Pacing", takes[0]), ("Resting", takes[3])]):
        page.get_by_label("Action", exact=True).fill(label)
        press(page, "Start recording")
        expect(page.get_by_text(f'Recording "{label}"')).to_be_visible()
        with worn(running, "wrist", take.samples, speed=3):

            def steps(count=count):
                return [len(path.read_bytes().splitlines()) for path in sorted(examples.glob("*"))][count:]

            wait_for(lambda: sum(steps()) > 20, "40 s of examples")
        press(page, "Stop")
        expect(course).to_contain_text(f"{label.lower()}: 1")
    press(course, "Train")
    expect(course.get_by_role("columnheader")).to_have_text(["Score", "Before", "After"])
    model = running.mesh.data_dir / "models/actions/resident/card.json"
    assert not model.exists()
    look("teach")
    press(course, "Use it")
    expect(course.get_by_text("Your model")).to_be_visible()
    assert model.exists()
    press(course, "Go back")
    expect(course.get_by_text("As shipped")).to_be_visible()
    assert not model.exists()


def test_the_system_page_shows_services_and_sources_and_its_diagnostics_hold_no_secret(page, look, running):
    go(page, "System")
    for service in ("Broker", "Capture", "Features", "Classify", "Notify"):
        expect(page.get_by_text(f"{service}: running")).to_be_visible()
    expect(page.get_by_role("row", name=running.hostile)).to_contain_text(" ms")
    expect(page.get_by_role("list", name="Problems")).to_contain_text("Porch")
    press(page, "Run the doctor")
    press(page, "Start a walk test")
    running.den.play(np.random.default_rng(0).normal(0, 0.2, 1600) * np.exp(-np.arange(1600) / 300))
    expect(page.get_by_role("region", name="Claps").get_by_role("row", name=running.hostile)).to_contain_text(
        "clear"
    )
    expect(page.get_by_role("article", name="Doctor")).to_contain_text(
        re.compile(r"OK The broker.*Fix Porch")
    )
    look("system")
    with page.expect_download() as download:
        press(page, "Download diagnostics")
    text = download.value.path().read_text()
    assert json.loads(text)["system"]["sources"]["den"]["health"] == "ok"
    assert not [secret for secret in ("secret-of", running.token, running.mesh.key) if secret in text]
    assert running.token not in running.mesh["run"].output


def test_a_page_that_loses_homehark_says_so_and_shows_no_room_as_clear(page, running):
    expect(page.get_by_text("Clear")).to_be_visible()
    assert running.mesh["run"].stop() == 0
    expect(page.get_by_role("alert")).to_contain_text("Not connected")
    expect(page.get_by_text("Clear")).to_have_count(0)
    running.mesh["run"].start()
    expect(page.get_by_text("Clear")).to_be_visible()
