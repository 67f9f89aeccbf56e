import re

import numpy as np
import pytest
from typer.testing import CliRunner

from homehark.app import app
from homehark_classify.sound import cry_reason
from homehark_classify.store import locate, read_card
from homehark_features.sound import extract
from homehark_shared.errors import HomeharkError
from homehark_training.papers.cries import find_cries
from homehark_training.papers.staging import clips_for
from homehark_training.sound.pipeline import SoundPipeline
from tests.training.paper_sounds import clank, in_room, pcm, rustle, thud, wail, write

PITCHES_HZ = {"hunger": 350, "Tired": 500, "belly_pain": 750}
MAKERS = {"fall": thud, "cry": wail, "other": rustle, "object": clank}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def homehark(tmp_path, monkeypatch):
    """Runs a command in an empty folder, so models and reports go to their default places there."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False).output


def fill(folder, rng, groups=8, **counts):
    for label, count in counts.items():
        for index in range(count):
            write(folder / label / f"place{index % groups}" / f"{index}.wav", MAKERS[label](rng))


def heard(models, kind, method, sound):
    return [event.kind for event in SoundPipeline(models, {kind: method}).events([pcm(sound)])]


@pytest.mark.parametrize(("method", "kind"), [("cheffena", "fall"), ("infant_cry", "cry")])
def test_a_detector_trained_on_a_folder_per_label_finds_its_sound_in_a_room(
    homehark, tmp_path, rng, method, kind
):
    name = method.replace("_", "-")
    fill(tmp_path / "clips", rng, **{kind: 12, "other": 16})
    assert "100.0%" in homehark(f"train {name} clips")
    assert "Misses against false alarms" in (tmp_path / f"homehark-data/reports/{method}.html").read_text()
    models = tmp_path / "homehark-data/models"
    assert heard(models, kind, method, in_room(rng, MAKERS[kind](rng))) == [kind]
    assert heard(models, kind, method, in_room(rng, rustle(rng))) == []
    assert re.search(r"scored on +[4-8] of 28 clips", homehark(f"evaluate {name} clips"))


def test_droghini_learns_from_one_loose_recording_of_ordinary_sound(homehark, tmp_path, rng):
    write(tmp_path / "home/evening.wav", np.concatenate([in_room(rng, rustle(rng)) for _ in range(40)]))
    assert "nothing shows that this model would hear one" in homehark("train droghini home")
    models = tmp_path / "homehark-data/models"
    assert "Half of the time" in read_card(models / "droghini").split
    assert heard(models, "fall", "droghini", in_room(rng, thud(rng))) == ["fall"]
    assert heard(models, "fall", "droghini", in_room(rng, rustle(rng))) == []
    with pytest.raises(HomeharkError, match="trained on every group"):
        homehark("evaluate droghini home")


def test_a_folder_of_falls_is_never_taken_for_ordinary_sound(tmp_path, rng):
    for name in ("Falls/a.wav", "kitchen/a.wav", "loose.wav"):
        write(tmp_path / name, thud(rng))
    labels = {clip.path.parent.name: clip.label for clip in clips_for("fall", tmp_path, loose=True)}
    assert labels == {"Falls": "fall", "kitchen": "other", tmp_path.name: "other"}


def test_a_silent_recording_is_too_little_to_learn_from(homehark, tmp_path):
    write(tmp_path / "night.wav", np.zeros(16_000 * 30))
    with pytest.raises(HomeharkError, match="too little to learn from"):
        homehark("train droghini night.wav")


@pytest.mark.parametrize(
    ("line", "contents", "cause"),
    [
        ("train cheffena", {"fall": 12}, "at least 12 must be labelled other"),
        ("train infant-cry", {"cry": 2, "other": 12}, "at least 12 must be labelled cry"),
        ("train cheffena", {"fall": 12, "other": 12, "groups": 2}, "too few groups"),
        ("train droghini", {"fall": 2}, "must be labelled other"),
        ("train cry-reason", {"cry": 2}, "at least two of hunger, sleepiness and pain"),
        ("evaluate cheffena --paper", {"fall": 10, "other": 10, "groups": 1}, "too few groups"),
        ("evaluate droghini --paper", {"fall": 16, "other": 16}, "must be labelled object"),
    ],
)
def test_clips_that_cannot_teach_get_a_clear_message(homehark, tmp_path, rng, line, contents, cause):
    fill(tmp_path / "clips", rng, **contents)
    with pytest.raises(HomeharkError, match=cause):
        homehark(f"{line} clips")


def test_a_broken_file_is_named_and_no_model_is_written(homehark, tmp_path, rng):
    fill(tmp_path / "clips", rng, fall=12, other=12)
    (tmp_path / "clips/fall/place0/0.wav").write_text("not sound")
    with pytest.raises(HomeharkError, match=r"0\.wav"):
        homehark("train cheffena clips")
    assert not (tmp_path / "homehark-data/models").exists()


def test_cheffenas_tables_have_16_cells_each_beside_the_papers(homehark, tmp_path, rng):
    fill(tmp_path / "clips", rng, groups=2, fall=10, other=10)
    printed = homehark("evaluate cheffena clips --paper")
    assert len(re.findall(r"(Spectrogram|MFCC|LPC|MP) +(1-NN|SVM|LSM|ANN) ", printed)) == 32
    assert re.search(r"Spectrogram +ANN .* 100\.0 \(98\.7\)", printed)


def test_droghinis_templates_put_right_the_objects_that_the_svm_takes_for_falls(homehark, tmp_path, rng):
    fill(tmp_path / "clips", rng, groups=16, fall=16, object=16, other=32)
    printed = homehark("evaluate droghini clips --paper")
    assert len(re.findall(r"(clean|noisy) +[123]: ", printed)) == 6
    alone, with_templates = map(float, re.search(r"clean +2: objects +\S+ +(\S+) +(\S+)", printed).groups())
    assert alone < 75 < with_templates


def test_a_households_cries_train_a_model_that_gives_reasons(homehark, tmp_path, rng):
    for label, pitch_hz in PITCHES_HZ.items():
        for day in range(1, 9):
            write(tmp_path / f"cries/{label}/2025-03-0{day}/a.wav", wail(rng, pitch_hz, 1))
    assert "hunger, pain, sleepiness" in homehark("train cry-reason cries")
    models = tmp_path / "homehark-data/models"
    model = cry_reason.Model(models / "cry_reason")
    reasons = [model.judge(extract("cry_reason", pcm(wail(rng, hz, 1)))) for hz in PITCHES_HZ.values()]
    assert reasons == ["hunger", "sleepiness", "pain"]
    assert model.judge(extract("cry_reason", np.zeros(16_000, np.int16))) == "unknown"
    assert model.judge(extract("cry_reason", pcm(rustle(rng)))) == "unknown"


def test_a_baby_who_sounds_different_each_day_teaches_no_reason(homehark, tmp_path, rng):
    for day, pitch_hz in enumerate(np.geomspace(300, 900, 8)):
        for index in range(4):
            write(
                tmp_path / f"cries/{('hunger', 'pain')[day % 2]}/2025031{day}-{index}.wav",
                wail(rng, pitch_hz, 1),
            )
    assert "always unknown" in homehark("train cry-reason cries")
    model = cry_reason.Model(tmp_path / "homehark-data/models/cry_reason")
    assert model.judge(extract("cry_reason", pcm(wail(rng, 300, 1)))) == "unknown"
    assert "<audio" in (tmp_path / "homehark-data/reports/cry_reason.html").read_text()


def test_cries_saved_on_one_day_are_not_taken_for_separate_tests(tmp_path, rng):
    for index in range(20):
        write(tmp_path / ("hunger", "pain")[index % 2] / f"{index}.wav", wail(rng, seconds=0.1))
    with pytest.raises(HomeharkError, match="too few days"):
        find_cries(tmp_path, 0)


def test_the_shipped_model_never_guesses_a_reason(rng):
    model = cry_reason.Model(locate("cry_reason"))
    assert {model.judge(extract("cry_reason", pcm(wail(rng, hz)))) for hz in PITCHES_HZ.values()} == {
        "unknown"
    }


@pytest.mark.parametrize(
    ("method", "kind"), [("cheffena", "fall"), ("droghini", "fall"), ("infant_cry", "cry")]
)
def test_each_shipped_detector_scores_every_window_without_the_corpus(rng, method, kind):
    frames = SoundPipeline(None, {kind: method}).scores([pcm(in_room(rng, MAKERS[kind](rng)))])
    scores = np.array([frame.scores[kind] for frame in frames])
    assert scores.shape[1] == 2
    assert 0 <= scores.min() < scores.max() <= 1
