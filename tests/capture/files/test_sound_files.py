import shutil
import struct

import av
import numpy as np
import pytest

from homehark_capture.files.recordings import find_recordings
from homehark_capture.files.sound import read_sound
from homehark_shared.errors import HomeharkError
from tests.rigs.devices import pcm, pitch_hz, tone, wav


def write(path, codec, rate_hz=48_000, layout="stereo", video=False):
    with av.open(path, "w") as output:
        if video:
            pictures = output.add_stream("mpeg4", 5, width=32, height=32)
        if codec:
            track = output.add_stream(codec, rate_hz, layout=layout)
            frame = av.AudioFrame.from_ndarray(pcm(tone(3))[None], format="s16", layout="mono")
            frame.sample_rate, frame.pts = 16_000, 0
            output.mux([*track.encode(frame), *track.encode(None)])
        if video:
            output.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            output.mux(pictures.encode(None))
    return path


def whole(path):
    return np.concatenate(list(read_sound(path)))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.wav", "pcm_s24le", {"layout": "5.1"}),
        ("a.wav", "pcm_mulaw", {"rate_hz": 8000, "layout": "mono"}),
        ("a.flac", "flac", {"rate_hz": 96_000}),
        ("a.mp3", "libmp3lame", {"rate_hz": 44_100}),
        ("a.m4a", "aac", {"layout": "7.1"}),
        ("a.ogg", "libopus", {}),
        ("a.mp4", "aac", {"video": True}),
        ("a.mkv", "ac3", {"video": True}),
    ],
)
def test_any_format_gives_the_same_tone(name, codec, options, tmp_path):
    sound = whole(write(tmp_path / name, codec, **options))
    assert len(sound) == pytest.approx(48_000, abs=1000)
    assert pitch_hz(sound[16_000:32_000]) == 440


def test_a_file_whose_format_changes_midway_is_followed(tmp_path):
    parts = [write(tmp_path / "a.aac", "aac", 16_000, "mono"), write(tmp_path / "b.aac", "aac", 44_100)]
    (tmp_path / "both.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    sound = whole(tmp_path / "both.aac")
    assert [pitch_hz(sound[16_000:32_000]), pitch_hz(sound[-32_000:-16_000])] == [440, 440]


def test_a_recording_that_was_cut_off_gives_what_there_is(tmp_path):
    for name, codec in [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mp3", "libmp3lame")]:
        data = write(tmp_path / name, codec).read_bytes()
        (tmp_path / name).write_bytes(data[: len(data) * 3 // 4 | 1])
        assert len(whole(tmp_path / name)) > 24_000, name


def test_sound_is_read_from_inside_a_zip_and_under_any_name(tmp_path):
    (tmp_path / "in").mkdir()
    loose = write(tmp_path / "in" / "a.m4a", "aac").rename(tmp_path / "in" / "http: 100% ü #1.m4a")
    (zipped,) = find_recordings(tmp_path / shutil.make_archive(tmp_path / "a", "zip", tmp_path / "in"))
    assert np.array_equal(whole(zipped.place), whole(loose))


def test_a_file_without_sound_gives_one_line(tmp_path):
    write(tmp_path / "video.mp4", None, video=True)
    write(tmp_path / "other.mp3", "libmp3lame")
    contents = {"empty.wav": b"", "header.wav": wav(pcm(tone(0))), "text.mp3": b"hello " * 100}
    contents["list.wav"] = b"ffconcat version 1.0\nfile other.mp3\n"
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    for name, cause in {
        "gone.wav": "No such file or directory",
        "empty.wav": "the file is empty",
        "header.wav": "its audio track holds no sound",
        "video.mp4": "it has no audio track",
        "text.mp3": "it is not audio or video, or it is damaged",
        "list.wav": "it is not audio or video, or it is damaged",
    }.items():
        with pytest.raises(HomeharkError) as raised:
            whole(tmp_path / name)
        assert str(raised.value) == f"{tmp_path / name}: {cause}"


def test_a_wav_of_64_bit_integers_is_refused_by_name(tmp_path):
    header = struct.pack(
        "<4sI4s4sIHHIIHH4sI", b"RIFF", 8036, b"WAVE", b"fmt ", 16, 1, 1, 8000, 64000, 8, 64, b"data", 8000
    )
    (tmp_path / "wide.wav").write_bytes(header + bytes(8000))
    with pytest.raises(HomeharkError, match="64-bit integers"):
        list(read_sound(tmp_path / "wide.wav"))
