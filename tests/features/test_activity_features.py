import pickle

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from homehark_capture.simulated_wearer import FALL_IMPACT_S, simulate
from homehark_features.activity import ActivityFeatures, impacts_of
from homehark_features.activity.attitude import RATE_HZ, rotations
from homehark_features.activity.steps import SLIDES
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

DAY = simulate([("standing", 4), ("walking", 10), ("sitting", 8), ("standing", 6), ("falling", 2)])


def rows(samples, index):
    return Samples(time_s=samples.time_s[index], acc=samples.acc[index], gyro=samples.gyro[index])


def described(samples, size=10**6):
    features = ActivityFeatures("waist")
    parts = [features.push(rows(samples, slice(i, i + size))) for i in range(0, len(samples.time_s), size)]
    parts.append(features.flush())
    return {
        name: np.concatenate([getattr(part, name) for part in parts if len(getattr(part, name))] or [[]])
        for name in parts[0].__struct_fields__
    }


def slide(vectors, name, at_s):
    return vectors["features"][np.searchsorted(vectors["time_s"], at_s), SLIDES.index(name)]


def turned(samples, turn, from_s=0):
    later = (samples.time_s >= from_s)[:, None]
    acc, gyro = (np.where(later, turn.apply(values), values) for values in (samples.acc, samples.gyro))
    return Samples(time_s=samples.time_s, acc=acc, gyro=gyro)


def test_integrating_the_gyroscope_agrees_with_scipy():
    gyro = np.random.default_rng(0).normal(0, 4, (100, 3))
    turn = Rotation.identity()
    for rate, matrix in zip(gyro, rotations(gyro), strict=True):
        turn = turn * Rotation.from_rotvec(rate / RATE_HZ)
        np.testing.assert_allclose(matrix, turn.as_matrix(), atol=1e-12)


def test_there_are_nineteen_features_from_the_slides_four_times_a_second():
    assert len(SLIDES) == 19
    np.testing.assert_allclose(np.diff(described(DAY)["time_s"]), 0.25)


def test_the_slides_features_mean_what_they_say():
    vectors = described(DAY)
    assert slide(vectors, "norm_mean_512", 3) == pytest.approx(9.81, abs=0.05)
    assert slide(vectors, "norm_main_hz_128", 10) == pytest.approx(1.8, abs=0.4)
    assert slide(vectors, "norm_vertical_correlation_128", 10) > 0.95
    assert slide(vectors, "vertical_mean_64", 20) == pytest.approx(9.81 * np.cos(0.3), abs=0.1)
    assert slide(vectors, "global_vertical_mean_32", 20) == pytest.approx(9.81, abs=0.1)


@pytest.mark.parametrize("size", [1, 13, 50, 333])
def test_batches_make_no_difference(size):
    whole = described(DAY)
    for name, values in described(DAY, size).items():
        np.testing.assert_allclose(values, whole[name], atol=2e-3, err_msg=name)


def test_training_sees_the_same_impacts_as_the_stream():
    impact_s, impacts = impacts_of(DAY)
    np.testing.assert_allclose(impact_s, described(DAY)["impact_s"])
    np.testing.assert_allclose(impacts, described(DAY)["impacts"], atol=1e-4)


def test_turning_the_sensor_changes_neither_the_slides_features_nor_the_impacts():
    plain, other = described(DAY), described(turned(DAY, Rotation.from_rotvec([1, -2, 0.5])))
    np.testing.assert_allclose(other["features"][:, :19], plain["features"][:, :19], atol=0.02)
    np.testing.assert_allclose(other["impacts"], plain["impacts"], atol=1e-3)


def test_the_body_frame_is_found_again_after_the_sensor_is_put_on_another_way():
    samples = simulate([("walking", 10), ("standing", 10), ("walking", 15), ("standing", 5)])
    vectors = described(turned(samples, Rotation.from_rotvec([0, 0, np.pi / 2]), from_s=14))
    assert abs(slide(vectors, "vertical_mean_64", 18)) < 1
    assert slide(vectors, "vertical_mean_64", 38) > 9.7


def test_an_impact_at_the_very_end_is_described_by_flush():
    assert described(DAY)["impact_s"][-1] == pytest.approx(28 + FALL_IMPACT_S, abs=0.1)


def test_a_gap_has_no_steps_and_does_not_hide_the_impact_before_it():
    features = ActivityFeatures("waist")
    features.push(DAY)
    after = features.push(Samples(time_s=DAY.time_s + 1e6, acc=DAY.acc))
    assert after.time_s[0] == 1e6
    assert np.abs(after.impact_s - 28 - FALL_IMPACT_S).min() < 0.1


def test_it_can_be_flushed_at_any_time_and_used_again():
    features = ActivityFeatures("wrist")
    assert not len(features.flush().time_s)
    features.push(rows(DAY, slice(0, 5)))
    features.flush()
    assert len(features.push(rows(DAY, slice(5, 200))).time_s) == 14


def test_its_state_does_not_grow():
    features, sizes = ActivityFeatures("waist"), []
    for lap in range(8):
        features.push(Samples(time_s=DAY.time_s + 30 * lap, acc=DAY.acc))
        sizes.append(len(pickle.dumps(features)))
    assert sizes[-1] < 1.05 * sizes[0]


def test_a_placement_that_cannot_tell_activities_is_named():
    with pytest.raises(HomeharkError, match="not shank"):
        ActivityFeatures("shank")
