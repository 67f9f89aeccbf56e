import shutil
import tracemalloc
import zipfile
from datetime import datetime, timedelta

import numpy as np
import pytest

from homehark_capture.files.motion import read_motion
from homehark_capture.files.recordings import Recording, find_recordings
from homehark_shared.config.sources import Units
from homehark_shared.errors import HomeharkError
from tests.rigs import motion_apps as apps

STILL = apps.still(2)
HEADER = "time,ax,ay,az,gx,gy,gz"
MIDNIGHT = datetime(2024, 1, 2, 23, 59, 59)


def text(header=HEADER, time=lambda s: f"{s:.2f}", acc=1, gyro=1):
    rows = zip(STILL.time_s, np.column_stack([STILL.acc * acc, STILL.gyro * gyro]).tolist(), strict=True)
    return "\n".join([header, *(",".join([time(time_s), *map(str, row)]) for time_s, row in rows)]) + "\n"


def dated(spelling):
    return text(time=lambda s: (MIDNIGHT + timedelta(seconds=s)).strftime(spelling))


def whole(path, field="acc", *given, **options):
    return np.concatenate([getattr(batch, field) for batch in read_motion(path, *given, **options)])


SPELLINGS = {
    "plain": text(),
    "windows": "\ufeff" + text().replace("\n", "\r\n"),
    "european": text().replace(",", ";").replace(".", ","),
    "tabs": text().replace(",", "\t"),
    "spaces": text().replace(",", "  "),
    "quoted commas": '"' + text().replace(",", '","').replace(".", ",").replace("\n", '"\n"')[:-1],
    "titled": f"Time and x axis of Gran\n\n# exported today\n{text()},,,,,,\n{HEADER}\nTotal,1,2,3,4,5,6\n",
    "cut off": text() + "2.00,0.1,-3.4e",
    "another time": text("rel_time,ax,ay,az,gx,gy,gz"),
    "capitals": text("Timestamp, Acc X, Acc Y, Acc Z, Gyro X, Gyro Y, Gyro Z"),
    "bracketed": text(
        "t [ms],ax (g),ay (g),az (g),gx (°/s),gy (°/s),gz (°/s)",
        lambda s: f"{s * 1000:.0f}",
        1 / apps.G,
        180 / np.pi,
    ),
    "suffixed": text(
        "time_s,acc_x_mg,acc_y_mg,acc_z_mg,gx_dps,gy_dps,gz_dps", acc=1000 / apps.G, gyro=180 / np.pi
    ),
    "row of units": text(HEADER + "\ns,m/s²,m/s²,m/s²,deg/s,deg/s,deg/s", gyro=180 / np.pi),
    "epoch s": text(time=lambda s: f"{1.7e9 + s:.2f}"),
    "epoch ms": text(time=lambda s: f"{1.7e12 + s * 1e3:.0f}"),
    "epoch ns": text(time=lambda s: f"{1.7e18 + s * 1e9:.0f}"),
    "iso": dated("%Y-%m-%dT%H:%M:%S.%fZ"),
    "day first": dated("%d.%m.%Y %H:%M:%S.%f"),
    "month first": dated("%m/%d/%Y %I:%M:%S.%f %p"),
    "third colon": text(time=lambda s: (MIDNIGHT + timedelta(seconds=s)).strftime("%H:%M:%S:%f")[:-3]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_is_spelled(spelling, tmp_path):
    (path := tmp_path / "walk.csv").write_bytes(SPELLINGS[spelling].encode())
    time_s = whole(path, "time_s")
    assert np.allclose(time_s - time_s[0], STILL.time_s, atol=1e-5)
    assert np.allclose(whole(path), STILL.acc)
    assert np.allclose(whole(path, "gyro"), STILL.gyro)


def test_options_name_only_the_units_that_the_header_does_not(tmp_path):
    (path := tmp_path / "walk.csv").write_text(
        text("time,ax (m/s2),ay (m/s2),az (m/s2),gx,gy,gz", gyro=180 / np.pi)
    )
    given = Units(acc_unit="g", gyro_unit="deg/s")
    assert np.allclose(whole(path, "acc", given), STILL.acc)
    assert np.allclose(whole(path, "gyro", given), STILL.gyro)


def test_the_device_s_clock_and_magnetometer_are_kept_and_a_gyroscope_is_optional(tmp_path):
    (path := tmp_path / "arm.csv").write_text(text("time,ax,ay,az,mx,my,mz", lambda s: f"{100 + s:.2f}"))
    (batch,) = read_motion(path)
    assert (batch.time_s[0], batch.gyro) == (100, None)
    assert np.allclose(batch.mag, STILL.gyro)


FAULTS = {
    "the file is empty": b"",
    "no header names": text().partition("\n")[2].encode(),
    "call it `time`": text("n,ax,ay,az,gx,gy,gz").encode(),
    "no row below the header": HEADER.encode(),
    "line 1: there is a column 'ax' but none for z": text().replace("az", "note").encode(),
    "line 102: '#DIV/0!' is not a number": text().encode() + b"2,#DIV/0!,0,0,0,0,0\n",
    "line 2: there are more values than headings": text().replace(".", ",").encode(),
    "save it as CSV in UTF-8": text().encode("utf-16"),
    "is in 'ft/s2'": text("time,ax (ft/s2),ay (ft/s2),az (ft/s2),gx,gy,gz").encode(),
    "lost their fractions": text(time=lambda s: "1.7E+18").encode(),
    "--time-unit": text(time=lambda s: f"{s * 50:.0f}").encode(),
    "has no gravity": text("time,linear_acc_x,linear_acc_y,linear_acc_z,gx,gy,gz").encode(),
    "two sets of columns": text("time,ax,ay,az,acc_x,acc_y,acc_z").encode(),
    "longer than 20,000": b"a" * 100_000,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_table_that_cannot_be_trusted_names_its_file_and_the_cause(cause, tmp_path):
    (path := tmp_path / "walk.csv").write_bytes(FAULTS[cause])
    with pytest.raises(HomeharkError) as raised:
        whole(path)
    assert str(raised.value).startswith(f"{path}: ") and cause in str(raised.value)


@pytest.mark.parametrize(
    ("export", "first_acc"),
    [
        ("phyphox-comma", [-1.94, 3.59, 9.20]),
        ("phyphox-semicolon", [-0.01, 0.68, 9.93]),
        ("physics-toolbox.csv", [-1.41, 4.51, 7.93]),
        ("sensor-logger-android", [1.44, 4.44, 7.54]),
        ("sensor-logger-ios", [1.00, -0.53, 9.72]),
    ],
)
def test_real_exports_read_alike_loose_and_zipped(export, first_acc, corpus, tmp_path):
    path = corpus / "phone-exports" / export
    first = next(read_motion(path))
    assert first.acc[0] == pytest.approx(first_acc, abs=0.01)
    assert first.gyro is not None and 0.005 < np.diff(first.time_s).mean() < 0.03
    shutil.make_archive(tmp_path / "nested", "zip", path.parent, export)
    assert np.array_equal(whole(tmp_path / "nested.zip"), whole(path))


def test_a_sensor_logger_accelerometer_alone_is_refused_for_lack_of_gravity(tmp_path):
    apps.write_sensor_logger(tmp_path, STILL, "ios")
    with pytest.raises(HomeharkError, match="no gravity"):
        whole(tmp_path / "Accelerometer.csv")


def test_a_gyroscope_that_stops_early_is_not_made_up(tmp_path):
    apps.write_phyphox(tmp_path / "long", apps.still(10))
    shutil.copy(apps.write_phyphox(tmp_path / "short", STILL) / "Gyroscope.csv", tmp_path / "long")
    with_it, without = read_motion(tmp_path / "long")
    assert with_it.time_s[-1] < 3.1 and without.gyro is None


def test_a_long_export_is_joined_rightly_in_the_memory_of_a_short_one(tmp_path):
    peaks = []
    for seconds in (130, 650):
        samples, done = apps.still(seconds), 0
        folder = apps.write_sensor_logger(tmp_path / str(seconds), samples, "ios")
        tracemalloc.start()
        for batch in read_motion(folder):
            assert np.allclose(batch.acc, samples.acc[done : (done := done + len(batch.acc))])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert done == len(samples.acc)
    assert peaks[1] < 1.2 * peaks[0]


def test_a_folder_is_searched_for_recordings_and_nothing_else(tmp_path):
    apps.write_plain(tmp_path / "b" / "WALK.CSV", STILL)
    export = apps.write_sensor_logger(tmp_path / "c", STILL, "android")
    shutil.make_archive(tmp_path / "d", "zip", export)
    for name in ("a.MP3", "notes.txt", "photo.jpg", "._a.mp3", "c/Microphone.mp4"):
        (tmp_path / name).write_text("name,age\n")
    (tmp_path / "e.zip").write_text("not a zip")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    *found, broken = find_recordings(tmp_path)
    assert [(one.name.removeprefix(f"{tmp_path}/"), one.medium) for one in found] == [
        ("a.MP3", "sound"),
        ("b/WALK.CSV", "motion"),
        ("c", "motion"),
        ("c/Microphone.mp4", "sound"),
        ("d.zip", "motion"),
    ]
    assert not isinstance(broken, Recording) and "e.zip: the zip is damaged" in str(broken)


def test_no_table_in_a_folder_is_passed_over_in_silence(tmp_path, caplog):
    apps.write_plain(apps.write_phyphox(tmp_path, STILL) / "walk.csv", STILL)
    (tmp_path / "metadata.csv").write_text("name,age\n")
    (tmp_path / "wide.csv").write_text(text(), "utf-16")
    assert [one.place for one in find_recordings(tmp_path)] == [tmp_path, tmp_path / "walk.csv"]
    assert [record.args for record in caplog.records] == [(str(tmp_path / "wide.csv"),)]


def test_a_zip_bomb_is_refused_before_it_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(80_000_000))
    with pytest.raises(HomeharkError, match="unpack it first"):
        whole(tmp_path / "a.zip")


@pytest.mark.parametrize("names", [["//a.csv"], ["a/" * 31 + "a.csv"], [f"{at}/a.csv" for at in range(301)]])
def test_a_zip_that_would_take_for_ever_to_list_is_refused(names, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in names:
            archive.writestr(name, HEADER)
    (refusal,) = find_recordings(tmp_path / "a.zip")
    assert "unpack it first" in str(refusal)
