import os
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from homehark_notify.incidents.incident import Incident
from homehark_notify.storage.clips import ClipStore
from homehark_notify.storage.database import FILE_NAME, Database, read_history
from homehark_shared.config.alerts import Clips
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import MotionClip, Samples

SOUND = np.ones(160_000, np.int16)


def test_settings_and_unsent_pushes_outlast_a_crash(home):
    home.command("fall_sensitivity", "80", "room/kitchen")
    home.command("listening", "OFF", "room/hall")
    home.feel("resident", fell=True)
    home.core.tick()
    home.core.save()
    home.crash()
    home.wait(1)
    assert home.state("room/kitchen")["fall_sensitivity"] == 80
    assert home.state("room/hall")["listening"] is False
    assert [push["title"] for push in home.pushes("resident")] == ["Are you OK?"]


def test_after_a_restart_the_buttons_that_may_have_been_pressed_in_vain_are_offered_again(home):
    def titles(phone):
        home.crash()
        home.calls.clear()
        home.wait(1)
        return [push["title"] for push in home.pushes(phone)]

    home.feel("resident", fell=True)
    home.wait(1)
    assert titles("resident") == ["Are you OK?"]
    home.wait(30)
    home.tap("first", "I'm on it")
    assert titles("first") == ["First is on it."]
    home.tap("first", "Resolved")
    assert titles("first") == titles("resident") == []


def test_an_alarm_goes_on_while_nothing_can_be_stored_and_is_stored_afterwards(home):
    home.wait(1)
    with closing(sqlite3.connect(home.config.data_dir / FILE_NAME)) as other:
        other.execute("CREATE TRIGGER full BEFORE INSERT ON incidents BEGIN SELECT RAISE(FAIL, 'full'); END")
        home.feel("resident", fell=True)
        home.wait(35)
        assert home.pushes("first")
        assert "nothing can be stored" in home.state("home")["problems"][0]
        other.execute("DROP TRIGGER full")
    home.wait(3)
    assert not home.state("home")["problem"]
    assert [incident.stage for incident in read_history(home.config.data_dir, Incident, 9)] == ["alarm"]


def test_a_damaged_database_is_kept_aside_and_reported_and_alarms_go_on(home):
    home.database.close()
    (home.config.data_dir / FILE_NAME).write_bytes(b"not a database" * 1000)
    home.crash()
    home.feel("resident", fell=True)
    home.wait(1)
    assert home.told() == ["fall_suspected"]
    assert "damaged" in home.state("home")["problems"][0]
    assert (home.config.data_dir / f"{FILE_NAME}.damaged1").read_bytes().startswith(b"not a database")


def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = (tmp_path / FILE_NAME).read_bytes()
    with pytest.raises(HomeharkError, match="newer homehark"):
        Database(tmp_path)
    assert (tmp_path / FILE_NAME).read_bytes() == before


def test_old_incidents_leave_memory_but_stay_in_the_history(home):
    home.hear("kitchen", fall=0.9)
    home.wait(3)
    home.command("dismiss")
    home.crash(down_s=3 * 86400)
    home.wait(1)
    home.crash()
    assert home.core.journal.of("fall") == []
    assert [incident.stage for incident in read_history(home.config.data_dir, Incident, 9)] == ["false_alarm"]


def test_clips_go_when_old_or_over_the_cap_and_all_go_when_switched_off(tmp_path):
    store = ClipStore(tmp_path, Clips(max_mb=1))
    for age_days, name in [(8, "old"), (3, "a"), (2, "b"), (1, "c")]:
        store.add_sound(name, SOUND)
        os.utime(tmp_path / f"{name}.wav", (0, time.time() - age_days * 86400))
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["a", "b", "c"]
    store.add_sound("d", SOUND)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["b", "c", "d"]
    assert np.array_equal(ClipStore(tmp_path, Clips()).sound("d"), SOUND)
    ClipStore(tmp_path, Clips(keep=False)).prune(time.time())
    assert list(tmp_path.iterdir()) == []


def test_a_wearers_clip_is_a_plain_motion_file(tmp_path):
    samples = Samples(time_s=np.array([0.0, 0.02]), acc=np.ones((2, 3)), gyro=np.zeros((2, 3)))
    (name,) = ClipStore(tmp_path, Clips()).add_motion(
        "fall", MotionClip(id="fall", sensors={"waist": samples})
    )
    assert (tmp_path / name).read_text().splitlines()[::2] == [
        "time,ax,ay,az,gx,gy,gz",
        "0.020,1.000,1.000,1.000,0.000,0.000,0.000",
    ]
