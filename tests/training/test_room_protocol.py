from pathlib import Path

import numpy as np
import pytest

from homehark_notify.detect import Detection
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound import protocol, rooms
from homehark_training.sound.dataset import Clip
from homehark_training.sound.microphones import MICROPHONES
from homehark_training.sound.protocol import Alert, Trial
from homehark_training.sound.report import write_report
from homehark_training.sound.scenes import Part, scenes

TONE = np.sin(np.arange(3 * RATE_HZ, dtype=np.float32) * 0.4) / 10


@pytest.fixture(autouse=True)
def every_clip_is_a_tone(monkeypatch):
    monkeypatch.setattr(Clip, "read", lambda clip: TONE)


def clip(label, name="a.wav", detail=""):
    return Clip(path=Path(name), label=label, group=name, detail=detail)


def trial(condition, kind, alerts, name="a.wav"):
    raised = [
        Alert(Detection(kind="fall", start_s=at_s, end_s=at_s, confidence=confidence), at_s)
        for at_s, confidence in alerts
    ]
    parts = [Part(clip(kind or "other", name), 0, 3)]
    return Trial(condition=condition, kind=kind, parts=parts, seconds=3600, onset_s=1, alerts=raised)


def level_dbfs(samples):
    return 20 * np.log10(np.abs(samples).max() / np.abs(rooms.at_level(samples, 0)).max())


def test_scenes_have_the_protocols_levels_and_repeat_exactly():
    clips = [clip("cry"), clip("fall"), clip("other", detail="speech"), clip("unverified")]
    made = {scene.condition: scene for scene in scenes(clips)}
    assert list(made) == ["cry near", "cry far", "cry over TV", "fall", "everyday"]
    assert -28 <= level_dbfs(made["cry near"].samples) <= -18
    assert -42 <= level_dbfs(made["cry far"].samples) <= -30
    assert level_dbfs(made["fall"].samples[: 5 * RATE_HZ]) == pytest.approx(-60, abs=1)
    assert [part.clip.label for part in made["everyday"].parts] == ["other"]
    paired = {scene.condition: scene for scene in scenes(clips, robustness=True)}
    assert all(np.array_equal(scene.samples, paired[name].samples) for name, scene in made.items())
    hiss = paired["cry near, white noise 10 dB under"].samples - made["cry near"].samples
    assert level_dbfs(hiss) == pytest.approx(level_dbfs(made["cry near"].samples) - 10, abs=0.3)


@pytest.mark.parametrize("name", MICROPHONES)
def test_a_microphone_changes_a_tone_but_keeps_it_in_place(name):
    heard = MICROPHONES[name](TONE)
    assert not np.allclose(heard, TONE)
    assert np.corrcoef(heard[RATE_HZ:], TONE[RATE_HZ:])[0, 1] > 0.7


def test_false_alerts_within_30_s_are_one_event():
    everyday = [trial("everyday", None, [(10, 0.9), (35, 0.8), (45, 0.7), (500, 0.4)])]
    assert protocol.figures(everyday, ["fall"]) == {
        "everyday: false fall": "2 in 1.0 h, 2.00 an hour (0.24 to 7.22)"
    }
    assert protocol.threshold_for(everyday, "fall", per_hour=1) == pytest.approx(0.7)
    assert protocol.false_per_hour(everyday, "fall", protocol.threshold_for(everyday, "fall", 1)) == 1


def test_found_events_come_with_an_interval_and_a_delay():
    falls = [trial("fall", "fall", [(3, 0.6)])] * 8 + [trial("fall", "fall", [(3, 0.4)])] * 2
    assert protocol.figures(falls) == {"fall": "8 of 10, 80.0% (49% to 94%), after 2.0 s in the median"}


def test_the_report_plays_each_error_and_keeps_names_as_text(tmp_path):
    trials = [trial("fall", "fall", [], "<b>.wav"), trial("everyday", None, [(1, 0.9)])]
    write_report(tmp_path / "report.html", "Title", "Method.", trials)
    page = (tmp_path / "report.html").read_text()
    assert page.count("data:audio/wav;base64,UklGR") == 2
    assert "&lt;b&gt;.wav" in page
    assert "<b>" not in page
