import json
import os
import pty
import shutil
import subprocess
import tracemalloc

import numpy as np
import pytest
from typer.testing import CliRunner

from homehark.app import app
from homehark_capture.simulated_wearer import simulate
from tests.rigs import motion_apps as apps
from tests.rigs.devices import pcm, tone, wav
from tests.rigs.mesh import HOMEHARK


def analyze(*arguments):
    result = CliRunner().invoke(app, ["analyze", *map(str, arguments)])
    assert result.exception is None or isinstance(result.exception, SystemExit), repr(result.exception)
    return result


def events(*arguments):
    return [json.loads(line) for line in analyze("--json", *arguments).stdout.splitlines()]


@pytest.fixture
def cry(corpus):
    (file,) = corpus.glob("audio/donateacry/4be720ce-*-1434774932733-*")
    return file


def test_a_cry_is_one_line_of_json_or_one_row_of_the_table(cry):
    (event,) = events(cry)
    assert (event["file"], event["kind"]) == (str(cry), "cry")
    assert 0 <= event["start_s"] < event["end_s"] < 8 and 0.5 <= event["confidence"] <= 1 and event["reason"]
    name, headings, row = analyze(cry).stdout.splitlines()
    assert (name, headings.split()) == (str(cry), ["start", "end", "kind", "confidence"])
    assert row.split()[2:4] == ["cry", f"{event['confidence']:.0%}"]


def test_a_bad_file_costs_one_line_and_the_exit_status_but_not_the_others(cry, tmp_path):
    in_g = apps.still(20)
    in_g.acc[:] /= apps.G
    apps.write_plain(tmp_path / "a.csv", in_g)
    (tmp_path / "b\x1b[2J.wav").touch()
    shutil.copy(cry, tmp_path / "c.opus")
    result = analyze(tmp_path, tmp_path / "gone.wav", "--json", "--placement", "waist")
    assert result.exit_code == 1
    assert [json.loads(line)["kind"] for line in result.stdout.splitlines()] == ["cry"]
    units, empty, gone = result.stderr.splitlines()
    assert units.startswith(f"homehark: {tmp_path / 'a.csv'}: ") and "in g" in units
    assert empty.endswith("b?[2J.wav: the file is empty") and gone.endswith("No such file or directory")
    assert analyze(tmp_path / "a.csv", "--acc-unit", "g").exit_code == 0


def test_real_exports_give_activities_from_a_folder_or_a_zip(corpus, tmp_path):
    loose = events(corpus / "phone-exports", "--placement", "pocket")
    zipped = events(
        shutil.make_archive(tmp_path / "all", "zip", corpus / "phone-exports"), "--placement", "pocket"
    )
    assert "activity" in {event["kind"] for event in loose}
    assert [event | {"file": ""} for event in zipped] == [event | {"file": ""} for event in loose]


def test_a_folder_of_limbs_is_one_recording_whose_angles_can_be_written(tmp_path):
    for limb in ("thigh", "shank"):
        apps.write_plain(tmp_path / "leg" / f"{limb}.csv", apps.still(30))
    found = events(tmp_path / "leg", "--angles", tmp_path / "angles.csv")
    assert {(event["file"], event["kind"]) for event in found} == {(str(tmp_path / "leg"), "action")}
    assert "knee" in (tmp_path / "angles.csv").read_text().partition("\n")[0]


def test_a_lone_file_named_like_a_limb_is_still_searched_for_falls(tmp_path):
    apps.write_plain(tmp_path / "back.csv", apps.still(10))
    assert analyze(tmp_path).stdout.startswith(str(tmp_path / "back.csv"))


def test_a_terminal_gets_a_progress_bar_while_results_stay_in_their_pipe(cry):
    ours, theirs = pty.openpty()
    command, environment = [HOMEHARK, "analyze", "--json", cry], os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=environment, check=True)
    assert json.loads(done.stdout)["kind"] == "cry"
    assert b"100%" in os.read(ours, 100_000)
    for end in (ours, theirs):
        os.close(end)


def test_a_long_recording_takes_the_memory_of_a_short_one(tmp_path):
    minute = pcm(np.concatenate([tone(3), np.random.default_rng(0).normal(0, 0.001, 57 * 16_000)]))
    peaks = []
    for minutes in (1, 15, 45):
        (tmp_path / "a.wav").write_bytes(wav(np.tile(minute, minutes)))
        tracemalloc.start()
        assert analyze(tmp_path / "a.wav").exit_code == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_a_fall_above_a_bad_line_is_still_shown(tmp_path):
    path = apps.write_plain(tmp_path / "a.csv", simulate([("standing", 5), ("walking", 8), ("falling", 12)]))
    path.write_text(path.read_text() + "99,oops,0,0,0,0,0\n")
    result = analyze(path)
    assert " fall " in result.stdout and "'oops' is not a number" in result.stderr and result.exit_code == 1


def test_a_file_s_name_may_give_its_placement(tmp_path):
    path = apps.write_plain(tmp_path / "ann-wrist.csv", apps.still(20))
    assert events(path) == events(path, "--placement", "wrist") != events(path, "--placement", "waist")
