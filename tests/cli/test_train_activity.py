import csv

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from homehark.app import app
from homehark_capture.simulated_wearer import simulate
from homehark_classify.store import read_card
from homehark_shared.errors import HomeharkError
from homehark_training.motion import fit, network
from homehark_training.motion.pipeline import MotionPipeline

DAY = [("standing", 6), ("walking", 8), ("sitting", 8), ("standing", 8), ("running", 6), ("lying", 8)]
DAY_LABELS = [
    (0, 6, "standing"),
    (6, 14, "walking"),
    (14, 17, "stand_to_sit"),
    (17, 22, "sitting"),
    (22, 25, "sit_to_stand"),
    (25, 30, "standing"),
    (30, 33, "running"),
    (33, 36, "jumping"),
    (39, 44, "lying"),
]


def write_corpus(folder, people, labels):
    """Simulated people, one of whose sets is named like the one that evaluation leaves out."""
    recordings = [["set", "recording", "subject", "label", "detail"]]
    segments = [["set", "recording", "start_s", "end_s", "label"]]
    for number, name in enumerate(["home", "umafall"]):
        tables = []
        for person in range(people):
            for label, script in [("mixed", DAY), ("fall", [("walking", 5), ("falling", 6)])]:
                samples, recording = simulate(script, seed=10 * number + person), f"{label}{person}"
                recordings.append([name, recording, f"{name}/{person}", label, ""])
                segments += [[name, recording, *segment] for segment in labels if label == "mixed"]
                values = np.round(100 * np.hstack([samples.acc, samples.gyro])).astype(int)
                columns = dict(zip(["ax", "ay", "az", "gx", "gy", "gz"], values.T, strict=True))
                same = {"recording": [recording] * len(values), "sensor": ["waist"] * len(values)}
                tables.append(pa.table(same | {"t_ms": np.round(samples.time_s * 1000)} | columns))
        pq.write_table(pa.concat_tables(tables), folder / f"{name}.parquet")
    for name, rows in [("recordings", recordings), ("segments", segments)]:
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)


def homehark(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output


def test_a_model_is_scored_trained_and_then_preferred_to_the_shipped_one(tmp_path, monkeypatch):
    monkeypatch.setattr(network, "RESTARTS", 1)
    monkeypatch.setattr(fit, "_SCHEDULE", ((3e-3, 20),))
    write_corpus(tmp_path, 2, DAY_LABELS)
    output = homehark("train", "activity", tmp_path, "--out", tmp_path / "models", "--score", "--folds", 2)

    scores = read_card(tmp_path / "models" / "activity").scores
    assert scores["Falls, by recording"]["waist, as recorded"]["Found"].startswith("4 of 4")
    assert scores["Falls, by recording"]["waist, as recorded"]["False"].startswith("0 of 4")
    assert len(scores["Estimators at the waist: recall / precision, %"]) == 11
    assert "unseen set" in output

    stranger = [simulate([("walking", 8), ("falling", 6)], seed=99)]
    own = list(MotionPipeline("waist", tmp_path / "models").events(stranger))
    assert [event.kind for event in own].count("fall") == 1
    assert own != list(MotionPipeline("waist").events(stranger))


def test_a_corpus_that_lacks_an_activity_says_which(tmp_path):
    write_corpus(tmp_path, 1, DAY_LABELS[:-2])
    with pytest.raises(HomeharkError, match="no example of jumping"):
        homehark("train", "activity", tmp_path, "--out", tmp_path / "models")


def test_a_folder_that_is_no_corpus_says_so(tmp_path):
    with pytest.raises(HomeharkError, match="not a motion corpus"):
        homehark("evaluate", "activity", tmp_path)
