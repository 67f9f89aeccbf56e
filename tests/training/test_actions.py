import csv
import json
import re
import shutil
from functools import partial

import numpy as np
import pytest
from typer.testing import CliRunner

from homehark.app import app
from homehark_classify.actions import ActionClassifier
from homehark_classify.actions.examples import Examples
from homehark_classify.actions.judges import WatchJudge, WatchModel
from homehark_classify.store import SHIPPED
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import SHIPPED_ACTIONS
from homehark_shared.messages.motion import Samples
from homehark_training.actions import own
from homehark_training.actions.optical import errors_deg
from homehark_training.actions.pipeline import ActionPipeline, describe
from homehark_training.actions.recordings import body_files
from homehark_training.actions.scoring import Tally
from homehark_training.actions.sets import dsa_wrists
from homehark_training.actions.takes import read_takes
from tests.rigs.body import ACTIONS, Body, between, holds, swings, write_recording

TAUGHT = ("cooking", "grooming", "squatting")


def homehark(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def streams(sensors):
    return {placement: [samples] for placement, samples in sensors.items()}


def last_verdict(classifier, sensors):
    return [classifier.push(vectors) for vectors in describe(streams(sensors))][-1].verdicts[-1]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled") / "Ann"
    for action in TAUGHT:
        sensors = Body(ACTIONS[action]).sensors(44, magnetometer=False)
        write_recording(folder / action.title(), sensors)
    return folder


@pytest.fixture(scope="module")
def models(labelled):
    homehark("train", "actions", labelled, "--out", labelled.parent / "models")
    return labelled.parent / "models"


@pytest.fixture(scope="module")
def another_day():
    return {action: Body(moves, seed=1, facing_deg=200).sensors(26) for action, moves in ACTIONS.items()}


@pytest.mark.parametrize("action", TAUGHT)
def test_actions_learnt_from_files_are_recognised_on_another_day(models, another_day, action):
    sensors = another_day[action]
    events = list(ActionPipeline(list(sensors), models, "ann").events(streams(sensors)))

    assert (events[-1].kind, events[-1].details, events[-1].end_s) == ("action", {"label": action}, 26)
    assert events[-1].start_s <= 18
    assert [event.start_s for event in events] == [0, *(event.end_s for event in events[:-1])]


def test_the_card_gives_scores_on_examples_that_were_held_back(models):
    scores = json.loads((models / "actions/ann/card.json").read_text())["scores"]

    assert set(scores["f1"]) == set(TAUGHT)
    assert scores["after"]["macro_f1"] > scores["before"]["macro_f1"]


def test_with_sensors_missing_the_rest_answer_and_the_missing_are_named(models, another_day):
    sensors = another_day["grooming"]
    dropped = {placement: between(sensors[placement], 0, 10) for placement in ("forearm", "shank")}

    verdict = last_verdict(ActionClassifier("ann", models), sensors | dropped)
    assert (verdict.action, verdict.step.missing) == ("grooming", ["forearm", "shank"])


def test_what_was_never_taught_is_left_to_the_shipped_model_or_is_unknown(models, another_day):
    assert last_verdict(ActionClassifier("ann", models), another_day["sitting"]).action == "sitting"

    waving = Body({"shoulder_abduction": holds(120), "forearm_pronation": swings(80, 0.4)}).sensors(26)
    arm = {placement: waving[placement] for placement in ("upper_arm", "forearm")}
    assert last_verdict(ActionClassifier("ann", models), arm).action == "unknown"


@pytest.mark.parametrize(
    ("moves", "worn", "action"),
    [
        ({}, ("back", "thigh"), "standing"),
        ({}, ("thigh",), "standing"),
        ({}, ("back",), "unknown"),
        (ACTIONS["sitting"], ("back", "thigh"), "sitting"),
        (ACTIONS["sitting"], ("thigh",), "unknown"),
        ({"spine_flexion": holds(-88)}, ("back", "thigh"), "lying"),
    ],
)
def test_the_body_model_names_only_a_posture_that_its_sensors_show(moves, worn, action):
    sensors = Body(moves).sensors(26)

    assert last_verdict(ActionClassifier("", None), {at: sensors[at] for at in worn}).action == action


def test_a_running_classifier_picks_up_a_new_model_and_survives_a_broken_one(
    models, another_day, tmp_path, caplog
):
    classifier = ActionClassifier("ann", tmp_path)
    assert last_verdict(classifier, another_day["cooking"]).action != "cooking"

    shutil.copytree(models, tmp_path, dirs_exist_ok=True)
    assert last_verdict(classifier, another_day["cooking"]).action == "cooking"
    assert last_verdict(ActionClassifier("bob", tmp_path), another_day["cooking"]).action != "cooking"

    (tmp_path / "actions/ann/examples.npz").write_bytes(b"PK\x03\x04 cut short")
    (tmp_path / "actions/ann/card.json").touch()
    assert last_verdict(classifier, another_day["sitting"]).action == "sitting"
    assert "not a usable model" in caplog.text


def test_evaluate_prints_the_papers_nine_treatments_and_each_actions_rates(labelled):
    table, rest = homehark("evaluate", "actions", labelled).split("Each action", 1)

    assert all(name in table for name in ("NB", "KNN", "SVM", "RF"))
    assert sum("sbf" in line or "hlf" in line for line in table.splitlines()) == 9
    assert all(word in rest for word in ("SVM TPR", "RF TNR", *TAUGHT))


def test_training_again_compares_with_the_old_model_and_keeps_it(labelled, models, tmp_path):
    household = shutil.copytree(models, tmp_path / "home" / "models")
    fewer = shutil.copytree(labelled, tmp_path / "Ann", ignore=shutil.ignore_patterns("Grooming"))

    assert re.search(r"grooming +\d\.\d+ +not known", homehark("train", "actions", fewer, "--out", household))
    shutil.rmtree(fewer / "Cooking")
    with pytest.raises(HomeharkError, match="the examples have 1"):
        homehark("train", "actions", fewer, "--out", household)

    assert Examples.load(household / "actions/ann").actions == ["cooking", "squatting"]
    assert Examples.load(tmp_path / "home/training/previous/actions/ann").actions == list(TAUGHT)


def test_training_says_what_is_lacking(labelled, tmp_path):
    with pytest.raises(HomeharkError, match="holds no examples"):
        read_takes(tmp_path)
    shutil.copytree(labelled / "Cooking", tmp_path / "cooking")
    with pytest.raises(HomeharkError, match="the examples have 1"):
        own.train(read_takes(tmp_path), tmp_path / ".models", "ann")
    write_recording(tmp_path / "resting", Body({}).sensors(20))
    with pytest.raises(HomeharkError, match="too little of 'resting'"):
        own.train(read_takes(tmp_path), tmp_path / ".models", "ann")
    (tmp_path / "old.jsonl").write_text('{"label": "tea", "version": 0}\n')
    with pytest.raises(HomeharkError, match="another version"):
        read_takes(tmp_path)


@pytest.mark.parametrize("shank_clock_s", [0, 500, 1.9e9])
def test_the_table_has_angles_and_counts_whatever_clock_a_file_is_on(tmp_path, shank_clock_s):
    body = Body({"knee_flexion": swings(90, 3, times=4)})
    sensors = body.sensors(20)
    leg = {"thigh": sensors["thigh"], "shank": between(sensors["shank"], 0, 20, shank_clock_s)}
    list(ActionPipeline(list(leg)).events(streams(leg), tmp_path / "angles.csv"))

    rows = list(csv.DictReader((tmp_path / "angles.csv").read_text().splitlines()))
    time_s, knee_deg = np.array([[row["time"], row["knee_flexion_deg"]] for row in rows], float).T
    assert np.abs(knee_deg - body.angles(time_s)["knee_flexion"]).max() < 4
    assert [rows[-1][f"knee_{name}_count"] for name in ("flexion", "extension", "internal_rotation")] == [
        "4",
        "4",
        "0",
    ]


def test_a_sensor_that_was_switched_on_later_keeps_its_place_in_time(another_day):
    sensors = another_day["sitting"]
    late = {"back": between(sensors["back"], 0, 26, 1e9), "thigh": between(sensors["thigh"], 10, 26, 1e9)}

    steps = [step for vectors in describe(streams(late)) for step in vectors.steps]
    assert [step.end_s for step in steps if step.missing] == [2, 4, 6, 8, 10]


def test_a_body_recording_is_a_folder_of_files_named_for_their_placements(tmp_path):
    for name in "Upper Arm.CSV", "thigh.tsv", "notes.csv", "back.wav":
        (tmp_path / name).touch()
    assert {placement: path.name for placement, path in body_files(tmp_path).items()} == {
        "upper_arm": "Upper Arm.CSV",
        "thigh": "thigh.tsv",
    }
    (tmp_path / "Thigh.csv").touch()
    with pytest.raises(HomeharkError, match="both the thigh sensor"):
        body_files(tmp_path)


def test_a_watch_at_rest_is_unknown_until_it_has_moved_for_half_a_minute():
    time_s, random = np.arange(0, 400, 0.05), np.random.default_rng(0)
    moving = ((time_s > 310) & (time_s < 316)) | (time_s > 350)
    acc = random.normal([0, 0, 9.8], 0.02, (len(time_s), 3))
    acc[:, 0] += 3 * np.sin(12 * time_s) * moving

    events = ActionPipeline(["wrist"]).events({"wrist": [Samples(time_s=time_s, acc=acc)]})
    rest = next(event for event in events if event.confidence == 0)
    assert rest.details == {"label": "unknown"}
    assert (rest.start_s, rest.end_s) == pytest.approx((300, 378), abs=4)


def test_a_watch_file_beside_one_named_for_its_placement_is_read_too(tmp_path):
    watch = Body(ACTIONS["cooking"]).sensors(12)["forearm"]
    write_recording(tmp_path / "cooking", {"wrist": watch, "monday": watch})

    assert len(read_takes(tmp_path)) == 2


def test_the_shipped_actions_are_those_of_the_shipped_models():
    assert set(SHIPPED_ACTIONS) == {
        *WatchModel(SHIPPED / "watch").actions,
        *Examples.load(SHIPPED / "body").actions,
    }


def test_unknown_counts_as_wrong():
    tally = Tally(["a", "a", "b", "b"], ["a", "unknown", "a", "b"])

    assert (tally.accuracy, tally.unknown) == (0.5, 0.25)
    assert tally.rates() == {"a": (0.5, 0.5, 0.5), "b": (0.5, 1.0, pytest.approx(2 / 3))}


def test_orientation_stays_close_to_optical_motion_capture(corpus):
    errors = errors_deg(corpus)

    assert errors["BROAD 02_undisturbed_slow_rotation_B"] < 1.5
    hinges = [error for name, error in errors.items() if ", hinge" in name]
    assert len(hinges) == 4
    assert max(hinges) < 2.5


def test_the_shipped_watch_model_mostly_holds_on_a_device_that_it_never_saw(corpus):
    tally = Tally()
    tally.stream(dsa_wrists(corpus), partial(WatchJudge, WatchModel(SHIPPED / "watch")))

    assert tally.accuracy > 0.7
