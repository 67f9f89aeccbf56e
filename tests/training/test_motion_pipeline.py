import json
import shutil
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from homehark_capture.simulated_wearer import FALL_IMPACT_S, simulate
from homehark_classify.store import SHIPPED
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples
from homehark_training.motion.corpus import load
from homehark_training.motion.pipeline import MotionPipeline

SCRIPT = [
    ("standing", 6),
    ("walking", 12),
    ("standing", 6),
    ("sitting", 12),
    ("standing", 10),
    ("running", 12),
    ("standing", 6),
    ("lying", 14),
    ("walking", 14),
    ("falling", 8),
]
DAY = simulate(SCRIPT)


def events(samples, placement="waist", size=10**6):
    cuts = [slice(i, i + size) for i in range(0, len(samples.time_s), size)]
    gyro = samples.gyro
    batches = [
        Samples(time_s=samples.time_s[cut], acc=samples.acc[cut], gyro=None if gyro is None else gyro[cut])
        for cut in cuts
    ]
    return list(MotionPipeline(placement).events(batches))


def falls(found):
    return [event for event in found if event.kind == "fall"]


def activities(found):
    return [event for event in found if event.kind == "activity"]


def label_at(found, at_s):
    return next((one.details["label"] for one in activities(found) if one.start_s <= at_s < one.end_s), None)


def assert_whole_day(found):
    ends_s = np.cumsum([seconds for _, seconds in SCRIPT])
    assert [label_at(found, end_s - 2.5) for end_s in ends_s] == [name for name, _ in SCRIPT[:-1]] + ["lying"]
    (fall,) = falls(found)
    assert fall.start_s < ends_s[-2] + FALL_IMPACT_S < fall.end_s


@pytest.mark.parametrize("rate_hz", [12, 25, 50, 200])
def test_a_day_is_told_at_any_rate(rate_hz):
    assert_whole_day(events(simulate(SCRIPT, rate_hz=rate_hz)))


def test_a_day_is_told_by_a_turned_phone_with_a_real_clock_that_clips_and_has_no_gyroscope():
    acc = np.clip(Rotation.from_rotvec([1, 2, -0.5]).apply(DAY.acc), -19.6, 19.6)
    assert_whole_day(events(Samples(time_s=DAY.time_s + 1.8e9, acc=acc)))


def test_activities_tile_the_recording():
    spans = activities(events(DAY))
    assert spans[0].start_s == 0
    assert spans[-1].end_s == pytest.approx(100, abs=0.3)
    assert all(first.end_s == second.start_s for first, second in pairwise(spans))
    assert all(0 < span.confidence <= 1 for span in spans)


def test_batches_make_no_difference():
    def outline(found):
        return sorted((event.start_s, event.end_s, event.kind, event.details) for event in found)

    assert outline(events(DAY, size=17)) == outline(events(DAY))


def test_each_call_is_a_fresh_stream():
    pipeline = MotionPipeline("waist")
    assert list(pipeline.events([DAY])) == list(pipeline.events([DAY]))


def test_a_fall_is_decided_within_four_seconds():
    given_s = []

    def live():
        for start in range(0, len(DAY.time_s), 10):
            given_s.append(DAY.time_s[start + 9])
            yield Samples(time_s=DAY.time_s[start : start + 10], acc=DAY.acc[start : start + 10])

    next(event for event in MotionPipeline("waist").events(live()) if event.kind == "fall")
    assert given_s[-1] < 92 + FALL_IMPACT_S + 4


@pytest.mark.parametrize("placement", ["waist", "chest", "pocket"])
def test_a_fall_is_found_with_almost_nothing_before_or_after_it(placement):
    assert len(falls(events(simulate([("standing", 0.3), ("falling", 2)]), placement))) == 1


def test_no_activity_is_claimed_for_a_gap():
    walk = simulate([("walking", 20)])
    found = events(Samples(time_s=walk.time_s + 100 * (walk.time_s > 10), acc=walk.acc))
    assert [label_at(found, at_s) for at_s in (8, 60, 118)] == ["walking", None, "walking"]


@pytest.mark.parametrize("placement", ["waist", "chest", "pocket", "wrist"])
@pytest.mark.parametrize("height_m", [0, 0.5, 1, 1.5])
@pytest.mark.parametrize("before", ["standing", "walking"])
def test_a_phone_that_is_dropped_or_laid_down_is_no_fall(placement, height_m, before):
    if height_m:
        way = np.zeros((round(50 * np.sqrt(2 * height_m / 9.81)), 3))
    else:
        tilt = np.linspace(0, np.pi / 2, 50)
        way = 9.81 * np.column_stack([0 * tilt, np.cos(tilt), np.sin(tilt)])
    knock = [[5, -8, 15 + 40 * height_m]] * 2
    acc = np.concatenate([simulate([(before, 8)]).acc, way, knock, np.tile([0, 0, 9.81], (400, 1))])
    acc += np.random.default_rng(0).normal(0, 0.02, acc.shape)
    assert not falls(events(Samples(time_s=np.arange(len(acc)) / 50, acc=acc), placement))


@pytest.mark.parametrize(
    ("acc", "name"), [(DAY.acc / 9.81, "in g"), (np.gradient(DAY.acc, axis=0), "no gravity")]
)
def test_a_recording_in_the_wrong_units_is_refused_and_never_classified(acc, name):
    with pytest.raises(HomeharkError, match=name):
        next(MotionPipeline("waist").events([Samples(time_s=DAY.time_s, acc=acc)]))


def test_a_few_seconds_in_the_wrong_range_cost_only_those_seconds(caplog):
    glitch = (DAY.time_s > 6) & (DAY.time_s < 12)
    found = events(Samples(time_s=DAY.time_s, acc=np.where(glitch[:, None], DAY.acc / 4, DAY.acc)))
    assert label_at(found, 9) is None
    assert len(falls(found)) == 1
    assert "skipped" in caplog.text


def test_a_recording_with_nothing_in_it_says_so():
    with pytest.raises(HomeharkError, match="too few"):
        events(Samples(time_s=np.zeros(1), acc=np.ones((1, 3))))


def test_a_households_broken_model_is_named(tmp_path):
    shutil.copytree(SHIPPED / "activity", tmp_path / "activity")
    (tmp_path / "activity" / "model.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(HomeharkError, match="not a usable activity model"):
        MotionPipeline("waist", tmp_path)


def test_the_live_path_imports_nothing_heavy():
    code = (
        "import json, sys; from homehark_training.motion.pipeline import MotionPipeline;"
        "MotionPipeline('waist');"
        "print(json.dumps(list(sys.modules)))"
    )
    modules = json.loads(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)
    assert not {"pgmpy", "pandas", "sklearn", "scipy", "torch"} & set(modules)


@pytest.mark.parametrize(
    ("name", "placement"), [("sisfall", "waist"), ("mobifall", "pocket"), ("weda", "wrist")]
)
def test_the_shipped_model_fits_the_features_on_real_recordings(corpus, name, placement):
    """These people were trained on, so this guards the wiring and is no measure of accuracy."""
    recordings = load(corpus, name)
    some = recordings[:: len(recordings) // 40]
    wrong = [one.name for one in some if bool(falls(events(one.samples, placement))) != (one.label == "fall")]
    assert len(wrong) <= 1, wrong
