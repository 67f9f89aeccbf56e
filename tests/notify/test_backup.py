import stat
import zipfile

import pytest

from homehark_notify.storage.backup import back_up, in_sole_use, restore
from homehark_shared.errors import HomeharkError


@pytest.fixture
def backup(home, tmp_path):
    home.command("fall_sensitivity", "80", "room/kitchen")
    (home.config.data_dir / "key").write_text("the old key")
    back_up(home.config.data_dir, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_backup_beside_a_running_notify_comes_back_whole_and_keeps_what_it_replaces(home, backup):
    home.command("fall_sensitivity", "20", "room/kitchen")
    (home.config.data_dir / "key").write_text("the new key")
    home.database.close()
    aside = restore(backup, home.config.data_dir)
    home.crash()
    assert home.state("room/kitchen")["fall_sensitivity"] == 80
    assert [(folder / "key").read_text() for folder in (home.config.data_dir, aside)] == [
        "the old key",
        "the new key",
    ]
    assert {stat.S_IMODE(path.stat().st_mode) for path in (backup, home.config.data_dir / "key")} == {0o600}


def test_a_backup_overwrites_nothing_and_a_restore_waits_for_notify_to_stop(home, backup):
    with pytest.raises(HomeharkError, match="exists already"):
        back_up(home.config.data_dir, backup)
    with in_sole_use(home.config.data_dir), pytest.raises(HomeharkError, match="stop it first"):
        restore(backup, home.config.data_dir)


@pytest.mark.parametrize("members", [None, {"photo.jpg": "x"}, {"homehark.db": "not a database" * 99}])
def test_a_bad_backup_is_refused_and_changes_nothing(home, backup, members):
    if members:
        with zipfile.ZipFile(backup, "w") as archive:
            archive.writestr(*members.popitem())
    else:
        backup.write_bytes(backup.read_bytes()[:-100])
    before = {path: path.read_bytes() for path in home.config.data_dir.rglob("*")}
    with pytest.raises(HomeharkError):
        restore(backup, home.config.data_dir)
    assert {path: path.read_bytes() for path in home.config.data_dir.rglob("*")} == before
