from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_shared.errors import HomeharkError
from homehark_training.sound.dataset import Clip, find_clips, split


@pytest.fixture
def folder(tmp_path):
    for name in ["Cry/ann/1.wav", "other/ann/2.wav", "other/3.m4a", "other/.DS_Store", "other/notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"not sound")
    return tmp_path


def test_folders_name_the_label_and_the_group(folder):
    found = {(clip.path.name, clip.label, clip.group) for clip in find_clips(folder)}
    assert found == {("1.wav", "cry", "ann"), ("2.wav", "other", "ann"), ("3.m4a", "other", "other/3.m4a")}


@pytest.mark.parametrize(
    "text",
    [
        "path,label,group\nCry/ann/1.wav,cry,ann\n",
        "\ufeffOur clips\r\n\r\nGroup; Path; Label\r\n;;\r\nann; Cry\\ann\\1.wav; CRY\r\n",
        '"path"\t"label"\t"group"\n' + '"Cry/ann/1.wav"\t"cry"\t"ann"\n' * 2,
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(folder, text):
    (folder / "clips.csv").write_bytes(text.encode())
    assert find_clips(folder) == [Clip(path=folder / "Cry/ann/1.wav", label="cry", group="ann")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,class\nother/3.m4a,other", "no header with the columns path and label"),
        ("path,label\ngone.wav,cry", "line 2: there is no file"),
        ("path,label\n\nother/3.m4a,", "line 3: a clip needs a path and a label"),
        ("path,label\nother/3.m4a,cry\nother/3.m4a,other", "line 3: other/3.m4a is listed twice"),
        ("path,label\n", "no clips"),
    ],
)
def test_a_faulty_manifest_names_its_fault(folder, text, message):
    (folder / "clips.csv").write_text(text)
    with pytest.raises(HomeharkError, match=message):
        find_clips(folder)


def test_a_broken_file_is_named(folder):
    with pytest.raises(HomeharkError, match=r"1\.wav"):
        find_clips(folder)[0].read()


@given(st.lists(st.tuples(st.sampled_from(["fall", "cry", "other"]), st.sampled_from("abcdefg"))))
def test_no_group_is_in_two_folds_and_no_fold_is_needlessly_empty(rows):
    clips = [Clip(path=Path(), label=label, group=group) for label, group in rows]
    pairs = {(clip.group, fold) for clip, fold in zip(clips, split(clips, 3), strict=True)}
    groups = {group for _, group in rows}
    assert len(pairs) == len(groups)
    assert len({fold for _, fold in pairs}) == min(3, len(groups))
