"""What a household stored with an earlier release must open, whole, in this one.

`stored/v1` is such a `data_dir`, made from synthetic signals. Never change it: add a folder for a new format.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from homehark.demo import signals
from homehark_capture.files.motion import read_motion
from homehark_capture.simulated_wearer import simulate
from homehark_classify.actions import ActionClassifier
from homehark_features.actions import ActionFeatures
from homehark_notify.clock import Clock
from homehark_notify.household import Household
from homehark_notify.incidents.incident import Incident
from homehark_notify.publisher import Publisher
from homehark_notify.states import device_states
from homehark_notify.storage.backup import restore
from homehark_notify.storage.database import FILE_NAME, TABLES, Database, read_history
from homehark_shared.arrays import to_pcm
from homehark_shared.config import Config
from homehark_shared.examples import read_example
from homehark_training.sound.pipeline import SoundPipeline

STORED = Path(__file__).parent / "stored"
THEN_S = 1_803_902_700
"""A few minutes after it was stored."""


@pytest.fixture
def data(tmp_path):
    restore(Path(shutil.make_archive(tmp_path / "backup", "zip", STORED / "v1")), tmp_path / "data")
    return tmp_path / "data"


def test_every_row_of_the_database_is_loaded_and_the_open_alarm_resumes(data):
    rooms = [{"name": name, "source": "mqtt"} for name in ("Kitchen", "Hall", "Nursery")]
    config = Config(
        data_dir=data, rooms=rooms, wearers=[{"name": "Resident", "sensors": [{"placement": "wrist"}]}]
    )
    with closing(Database(data)) as database, closing(sqlite3.connect(data / FILE_NAME)) as raw:
        home = Household(config, database, Clock(database, wall=lambda: THEN_S), lambda *_: None)
        Publisher(home, None, database)
        loaded = {(table.name, key) for table in database._tables for key in table.rows}
        assert loaded == {(name, key) for name in TABLES for (key,) in raw.execute(f"SELECT key FROM {name}")}
        assert {name for name, _ in loaded} == set(TABLES)
        states = device_states(home)
    assert (states["home"]["stage"], states["home"]["cry_breaks_dnd"]) == ("alarm", True)
    assert (states["room/kitchen"]["fall_sensitivity"], states["room/kitchen"]["templates"]) == (70, 1)
    assert states["room/hall"]["listening"] is False
    assert states["wearer/resident"]["last_meal"].startswith("2027-03-01T08:00")
    fall, cry, slam = read_history(data, Incident, 9)
    assert (slam.label, cry.true_reason) == ("rejected", "hunger")
    assert len(home.clips.sound(slam.id)) == 72_000
    assert sum(len(batch.time_s) for batch in read_motion(data / "clips" / fall.clips[0])) == 50


def test_its_examples_and_models_still_work(data):
    assert [read_example(path)[0] for path in sorted(data.glob("examples/resident/*"))] == [
        "pacing",
        "resting",
    ]
    vectors = ActionFeatures(["wrist"]).push("wrist", simulate([("walking", 30)]))
    assert ActionClassifier("resident", data / "models").push(vectors).verdicts[-1].action == "pacing"
    cry = to_pcm(signals.cry(8, np.random.default_rng(0)))
    (event,) = SoundPipeline(data / "models").events([cry])
    assert (event.kind, event.details["reason"]) == ("cry", "unknown")
