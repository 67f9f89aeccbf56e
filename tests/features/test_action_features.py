from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from homehark_features.actions import ActionFeatures, rotations
from homehark_features.actions.movements import MovementCounter
from homehark_features.actions.signals import WINDOW, LowPass, paper_features
from homehark_shared.messages.actions import ANGLES, MOVEMENTS, STEP_S
from homehark_shared.messages.motion import Samples
from tests.rigs.body import ACTIONS, STAND_S, Body, between, holds, swings, together

PEAKS_DEG = dict(zip(ANGLES, [40, 38, 42, 70, 50, 45, 110, 70, 60, 40, 40, 90, 40], strict=True))
TIMES = dict(zip(ANGLES, [3, 4, 2, 5, 6, 4, 8, 7, 6, 3, 5, 9, 4], strict=True))
EXERCISE = {name: swings(PEAKS_DEG[name], 20 / TIMES[name], times=TIMES[name]) for name in ANGLES}


def steps_of(sensors, batch_s=1.0, late_s=None):
    """Batches in order of arrival; `late_s` holds some sensors' back."""
    features = ActionFeatures(list(sensors))
    end_s = max(samples.time_s[-1] for samples in sensors.values())
    arrivals = sorted(
        (start_s + (late_s or {}).get(placement, 0), start_s, placement)
        for placement in sensors
        for start_s in np.arange(0, end_s + batch_s, batch_s).round(6)
    )
    vectors = [features.push(at, between(sensors[at], t, round(t + batch_s, 6))) for _, t, at in arrivals]
    return [step for some in [*vectors, features.flush()] if some for step in some.steps]


def series(steps, name):
    known = [step for step in steps if name in step.angles_deg]
    time_s = [np.linspace(step.end_s - STEP_S, step.end_s, 50, endpoint=False) for step in known]
    return np.concatenate(time_s), np.concatenate([step.angles_deg[name] for step in known])


def error_deg(body, steps, name, after_s=STAND_S):
    time_s, measured = series(steps, name)
    return np.sqrt(np.mean((measured - body.angles(time_s)[name])[time_s > after_s] ** 2))


def silenced(samples, start_s, end_s):
    kept = (samples.time_s < start_s) | (samples.time_s >= end_s)
    return Samples(time_s=samples.time_s[kept], acc=samples.acc[kept], gyro=samples.gyro[kept])


@pytest.fixture(scope="module")
def cooking():
    return Body(ACTIONS["cooking"]).sensors(24)


@pytest.mark.parametrize(
    ("magnetometer", "askew_deg", "within_deg"), [(True, 0, 1.5), (False, 0, 3.5), (False, 10, 9)]
)
def test_all_thirteen_angles_and_their_movements_are_recovered_from_a_simulated_body(
    magnetometer, askew_deg, within_deg
):
    body = Body(EXERCISE)
    steps = steps_of(body.sensors(28, magnetometer=magnetometer, askew_deg=askew_deg))

    errors = {name: error_deg(body, steps, name) for name in ANGLES}
    assert errors.pop("spine_rotation") < 6  # It fades by design.
    assert max(errors.values()) < within_deg
    counted = sum((Counter(step.movements) for step in steps), Counter())
    assert counted == {movement: TIMES[name] for name in ANGLES for movement in MOVEMENTS[name]}


@pytest.mark.parametrize(
    ("name", "peak_deg"),
    [("shoulder_flexion", 185), ("shoulder_abduction", 175), ("hip_flexion", 130), ("elbow_flexion", 150)],
)
def test_an_angle_passes_ninety_degrees_and_straight_overhead_without_a_jump(name, peak_deg):
    body = Body({name: swings(peak_deg, 5)})
    steps = steps_of(body.sensors(16))

    assert error_deg(body, steps, name) < 3
    assert max(np.abs(np.diff(series(steps, other)[1])).max() for other in ANGLES) < 6


def test_walking_in_circles_neither_jumps_nor_bends_the_spine():
    body = Body({"spine_rotation": lambda t: 60 * np.logaddexp(0, t - 10), "spine_flexion": holds(20)})
    steps = steps_of(body.sensors(30))

    assert np.abs(np.diff(series(steps, "spine_rotation")[1])).max() < 4
    assert error_deg(body, steps, "spine_flexion") < 2
    assert error_deg(body, steps, "hip_rotation") < 3


def test_angles_do_not_drift_away_in_five_minutes_without_a_magnetometer():
    body = Body({"hip_flexion": swings(40, 1.1), "knee_flexion": swings(60, 1.1)})
    sensors = body.sensors(300, magnetometer=False)
    legs = {placement: sensors[placement] for placement in ("back", "thigh", "shank")}
    warmed = legs["thigh"].gyro + np.outer(legs["thigh"].time_s / 300, [0.003, 0.003, 0.003])
    steps = steps_of(legs | {"thigh": replace(legs["thigh"], gyro=warmed)}, batch_s=10)

    assert max(error_deg(body, steps, name, after_s=240) for name in ANGLES[8:]) < 5


def test_a_magnet_beside_one_sensor_does_not_twist_its_joints():
    body = Body({"knee_flexion": swings(60, 2)})
    sensors = body.sensors(40)
    mag = sensors["shank"].mag + np.outer(sensors["shank"].time_s > 12, [30, 25, 30])
    steps = steps_of(sensors | {"shank": replace(sensors["shank"], mag=mag)})

    assert error_deg(body, steps, "knee_rotation") < 3


def test_someone_who_starts_seated_is_calibrated_only_once_they_stand():
    seated = together(lambda t: np.full_like(t, 90), holds(-90, start_s=10))
    body = Body({"hip_flexion": seated, "knee_flexion": together(seated, swings(70, 3, start_s=16))})
    steps = steps_of(body.sensors(24))

    assert not any(step.angles_deg for step in steps if step.end_s <= 12)
    assert error_deg(body, steps, "knee_flexion") < 3


def test_a_sensor_that_is_turned_round_is_calibrated_again_after_a_walk():
    stride = {name: swings(30, 0.64, times=25) for name in ("hip_flexion", "knee_flexion")}
    body = Body(stride | {"knee_rotation": swings(35, 3, start_s=28)})
    sensors = body.sensors(40, magnetometer=False)
    half_turn = np.where(sensors["shank"].time_s[:, None] > 6, [-1, -1, 1], 1)
    turned = replace(
        sensors["shank"], acc=sensors["shank"].acc * half_turn, gyro=sensors["shank"].gyro * half_turn
    )
    steps = steps_of({"thigh": sensors["thigh"], "shank": turned})

    assert not any(step.angles_deg for step in steps if 18 <= step.end_s <= 22)
    assert max(error_deg(body, steps, name, after_s=28) for name in ANGLES[11:]) < 5


def test_a_night_on_ones_side_is_not_taken_for_standing():
    body = Body({"spine_lateral_flexion": holds(90)})
    sensors = body.sensors(120)
    steps = steps_of({at: sensors[at] for at in ("back", "thigh")}, batch_s=10)

    assert error_deg(body, steps, "spine_lateral_flexion", after_s=100) < 3


def test_a_sensor_that_drops_out_is_named_and_its_joints_return_with_it():
    body = Body(ACTIONS["squatting"])
    sensors = body.sensors(50)
    steps = steps_of(sensors | {"shank": silenced(sensors["shank"], 12, 30)})

    assert [step.end_s for step in steps] == list(range(2, 52, 2))
    assert [step.end_s for step in steps if step.missing == ["shank"]] == list(range(14, 32, 2))
    without = next(step for step in steps if step.missing)
    assert set(without.angles_deg) == set(ANGLES[:11])
    assert not any(name.startswith(("shank", "knee")) for name in without.features)
    assert error_deg(body, steps, "knee_flexion", after_s=34) < 4


def test_a_sensor_that_never_speaks_holds_the_others_back_for_seconds_only(cooking):
    features = ActionFeatures(["back", "thigh"])
    vectors = [features.push("back", between(cooking["back"], start_s, start_s + 1)) for start_s in range(24)]

    steps = [step for some in vectors if some for step in some.steps]
    assert steps[-1].end_s >= 14
    assert all(step.missing == ["thigh"] for step in steps)


@settings(max_examples=6)
@given(st.sampled_from([0.3, 1.0, 2.5, 30.0]), st.lists(st.floats(0, 5), min_size=5, max_size=5))
def test_how_the_samples_are_batched_and_delayed_changes_nothing(cooking, batch_s, delays_s):
    expected = steps_of(cooking, batch_s=100)
    steps = steps_of(cooking, batch_s, dict(zip(cooking, delays_s, strict=True)))

    assert [(step.end_s, step.missing, step.movements) for step in steps] == [
        (step.end_s, [], step.movements) for step in expected
    ]
    for name, values in expected[-2].features.items():
        np.testing.assert_allclose(steps[-2].features[name], values, atol=1e-3)


def test_sensors_without_a_gyroscope_give_features_but_no_angles(cooking):
    step = steps_of({at: Samples(time_s=one.time_s, acc=one.acc) for at, one in cooking.items()})[-1]

    assert not step.angles_deg
    assert {"thigh.acc", "thigh.posture"} <= set(step.features)
    assert "thigh.gyro" not in step.features


def test_a_sensor_at_the_waist_is_ignored(cooking):
    features = ActionFeatures(["waist", "wrist"])

    assert features.push("waist", cooking["back"]) is None
    assert features.push("wrist", cooking["forearm"]).steps[0].watch.shape == (50, 6)


@settings(max_examples=20)
@given(st.sampled_from([0, 1e-6, 1, 300]), st.sampled_from([0, 1e-6, 30]), st.integers(0, 99))
def test_any_finite_readings_give_finite_features(acc_size, gyro_size, seed):
    random, time_s = np.random.default_rng(seed), np.arange(0, 12, 0.04)
    standing = np.tile([0, 9.8, 0], (len(time_s), 1))
    wild = random.normal(size=standing.shape) * (time_s > 4)[:, None]
    acc = np.where(wild, wild * acc_size, standing)
    samples = Samples(time_s=time_s, acc=acc, gyro=wild * gyro_size + 1e-4, mag=wild * gyro_size)

    for step in steps_of({"back": samples, "thigh": samples}):
        assert all(np.isfinite(values).all() for values in (step.features | step.angles_deg).values())


def test_the_low_pass_filter_is_the_papers_recursion_at_its_cutoff():
    signal = np.random.default_rng(0).normal(size=(300, 2))
    signal[0] = 0
    low_pass, share = LowPass(), 1 - 1 / (1 + 2 * np.pi * 1.76 / 50)

    smooth = np.vstack([low_pass.push(step) for step in np.split(signal, 3)])
    np.testing.assert_allclose(smooth, lfilter([share], [1, share - 1], signal, axis=0), atol=1e-12)


def test_the_papers_signal_features_of_a_sine():
    sine = 5 + 2 * np.sin(2 * np.pi * 3 * np.arange(WINDOW) / 50 + 0.3)
    mean, log_std, log_range, crossings, rms, *bands = paper_features(sine[None])[0]

    assert [mean, np.exp(log_std), np.exp(log_range), rms] == pytest.approx([5, 2**0.5, 4, 27**0.5], rel=0.01)
    assert crossings == pytest.approx(6, abs=0.11)
    assert bands[1] > max(bands[0], bands[2]) + 8


def test_a_movement_lasts_from_turning_point_to_turning_point_without_the_holds():
    angles = np.interp(np.arange(400), [0, 100, 150, 250, 350], [0, 0, 80, 80, 0])
    counter = MovementCounter(0.0)

    assert counter.push(angles.tolist()) == (1, 1)
    assert np.ravel(counter.in_window()) == pytest.approx([1, 1.0, 1, 2.0], abs=0.05)
    counter.push([0.0] * WINDOW)
    assert counter.in_window() == [(0, 0.0), (0, 0.0)]


@given(st.lists(st.integers(-90, 90), min_size=1, max_size=40), st.integers(0, 40))
def test_movements_are_the_longest_run_of_alternating_thirty_degree_excursions(angles, cut):
    ending_up, ending_down = [0] * len(angles), [0] * len(angles)
    for now, angle in enumerate(angles):
        for then, earlier in enumerate(angles[:now]):
            if angle - earlier >= 30:
                ending_up[now] = max(ending_up[now], ending_down[then] + 1)
            if earlier - angle >= 30:
                ending_down[now] = max(ending_down[now], ending_up[then] + 1)
    counter = MovementCounter(angles[0])

    rises, falls = np.add(counter.push(angles[:cut]), counter.push(angles[cut:]))
    assert rises + falls == max(ending_up + ending_down)
    assert abs(rises - falls) <= 1


def test_rotations_agree_with_scipy():
    turns = Rotation.random(200, random_state=0)
    matrices = rotations.from_vector(turns.as_rotvec())
    quaternions = np.roll(rotations.to_quaternions(matrices), -1, axis=1)

    np.testing.assert_allclose(matrices, turns.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(np.abs((quaternions * turns.as_quat()).sum(axis=1)), 1)
    np.testing.assert_allclose(rotations.chain(matrices[:7].copy())[-1], np.linalg.multi_dot(matrices[:7]))
