import wave

import numpy as np
import pytest
from typer.testing import CliRunner

from homehark.app import app
from homehark.demo import signals
from homehark_classify.sound.network import Model
from homehark_classify.store import SHIPPED, read_card
from homehark_shared.arrays import to_pcm
from homehark_shared.errors import HomeharkError
from homehark_training.sound.network import heads
from homehark_training.sound.pipeline import SoundPipeline


def record(folder, seed=0, **counts):
    """A household whose `other` sound is a thud that the shipped network takes for a fall."""
    rng = np.random.default_rng(seed)
    for label, count in counts.items():
        (folder / label).mkdir(parents=True)
        for index in range(count):
            sound = signals.cry(5, rng) if label == "cry" else np.pad(signals.fall(rng), 16_000)
            with wave.open(str(folder / label / f"{index}.wav"), "wb") as out:
                out.setparams((1, 2, 16_000, 0, "NONE", ""))
                out.writeframes(to_pcm(sound).tobytes())
    return folder


def homehark(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(heads, "REFIT_FRAMES", 500)


def test_a_household_teaches_away_a_false_alarm_and_is_scored_only_on_new_clips(tmp_path):
    data, models = record(tmp_path / "data", cry=6, other=6), tmp_path / "homehark-data/models"
    homehark("train", "network", data)
    scores = read_card(models / "network").scores
    assert scores["after"]["false fall an hour"] < scores["before"]["false fall an hour"]
    assert scores["after"]["cry found, %"] >= scores["before"]["cry found, %"]
    assert "Confusion matrix" in (tmp_path / "homehark-data/reports/network.html").read_text()

    refitted, shipped = Model(models / "network"), Model(SHIPPED / "network")
    assert refitted.id == shipped.id
    kept, known = ((it.logits(it.fall)[:, 0] > it.margins[0]).mean() for it in (refitted.head, shipped.head))
    assert kept > 0.8 * known
    cry = to_pcm(signals.cry(6, np.random.default_rng(9)))
    assert [event.kind for event in SoundPipeline(models).events([cry])] == ["cry"]

    with pytest.raises(HomeharkError, match="learned from every group"):
        homehark("evaluate", "network", data)
    assert "cry near  " in homehark("evaluate", "network", record(tmp_path / "new", seed=1, cry=2))


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({"cry": 6}, "only cry clips"),
        ({"cry": 2, "other": 6}, "at least 5 must be labelled cry; found 2 cry, 6 other"),
        ({"crying": 1, "other": 1}, "unknown label 'crying'"),
    ],
)
def test_unfit_data_gets_a_clear_message_and_no_model(tmp_path, counts, message):
    with pytest.raises(HomeharkError, match=message):
        homehark("train", "network", record(tmp_path / "data", **counts))
    assert not (tmp_path / "homehark-data").exists()
