"""Wrong clocks and a full disk do not stop an alarm."""

import errno
import subprocess
import time
from datetime import UTC, datetime

import pytest

from tests.rigs.home import Home
from tests.rigs.processes import RIGS, program

HALL = {"Hall": {"listen_for": "fall"}}
WAIT_S = 4
FALLS = {"falls": {"sound_wait_s": WAIT_S}}


@pytest.fixture
def faketime():
    """Runs a command with another wall clock."""
    library = RIGS / "tools" / "lib" / "faketime" / "libfaketimeMT.so.1"
    if not library.exists():
        pytest.skip("needs libfaketime; .ci/install-rigs installs it")
    return ["env", f"LD_PRELOAD={library}", "DONT_FAKE_MONOTONIC=1"]


@pytest.fixture
def long_uptime():
    """Runs a command with the monotonic clock of a host that booted a day earlier."""
    command = [program("unshare"), "--time", "--monotonic", "86400"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a time namespace")
    return command


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk
    subprocess.run(["umount", disk], check=True)


def ahead_s(incident):
    return (datetime.fromisoformat(incident["started_at"]) - datetime.now(UTC)).total_seconds()


def test_skewed_and_jumping_clocks_neither_stop_nor_hurry_an_alarm(tmp_path, faketime, long_uptime, fall):
    offset = tmp_path / "offset"

    def set_notifys_clock(seconds):
        (tmp_path / "next").write_text(f"{seconds:+}\n")
        (tmp_path / "next").replace(offset)

    set_notifys_clock(0)
    under = {
        "capture": [*long_uptime, *faketime, "FAKETIME=+600"],
        "classify": [*faketime, "FAKETIME=-600"],
        "notify": [*faketime, f"FAKETIME_TIMESTAMP_FILE={offset}", "FAKETIME_NO_CACHE=1"],
    }
    with Home(tmp_path, HALL, FALLS, under=under) as home:
        before_s = 0
        for jump_to_s in -7200, 7200, 0:
            played_s = time.monotonic()
            home.cameras["hall"].play(fall)
            incident = home.wait_for_stage("suspected")
            set_notifys_clock(jump_to_s)
            assert ahead_s(incident) == pytest.approx(before_s, abs=60)
            assert not incident["late"]
            assert home.wait_for_stage("alarm")["id"] == incident["id"]
            assert time.monotonic() - played_s > WAIT_S + 1
            home.calm_down()
            before_s = jump_to_s
        logged = datetime.fromisoformat(home.mesh["capture"].output[:19])
        assert logged > datetime.now(UTC).replace(tzinfo=None), "capture's clock was not ahead"


def test_a_full_disk_stops_no_alarm_is_reported_and_is_made_up_for(tmp_path, small_disk, fall):
    with Home(tmp_path, HALL, FALLS | {"data_dir": str(small_disk)}) as home:
        with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
            (small_disk / "filler").write_bytes(bytes(2 << 20))
        home.mesh["notify"].kill()
        home.mesh["notify"].start()

        home.cameras["hall"].play(fall)
        incident = home.wait_for_stage("alarm")
        home.wait_for(lambda: "stored" in str(home.state()["problems"]), "the disk to be reported")

        (small_disk / "filler").unlink()
        home.wait_for(lambda: not home.state()["problem"], "the problem to clear")
        assert [(one["id"], one["stage"]) for one in home.mesh.history()] == [(incident["id"], "alarm")]
