import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_capture.motion import MotionStream
from homehark_capture.simulated_wearer import simulate
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples

WALK = simulate([("standing", 3), ("walking", 17)])


def rows(index, *, time_s=WALK.time_s, acc=WALK.acc, gyro=WALK.gyro):
    return Samples(time_s=time_s[index], acc=acc[index], gyro=gyro[index])


def batches(size=25, **changes):
    return [rows(slice(start, start + size), **changes) for start in range(0, len(WALK.time_s), size)]


def played(parts):
    stream = MotionStream()
    out = [samples for samples in [*map(stream.push, parts), stream.flush()] if samples]
    return np.concatenate([one.time_s for one in out]), np.concatenate([one.acc for one in out])


def assert_whole_walk(parts):
    time_s, acc = played(parts)
    np.testing.assert_array_equal(time_s, WALK.time_s)
    np.testing.assert_allclose(acc, WALK.acc, atol=1e-5)


@given(st.integers(3, 1200))
def test_a_clean_stream_comes_through_unchanged_in_batches_of_any_size(size):
    assert_whole_walk(batches(size))


def test_samples_are_held_for_only_a_moment_once_the_units_are_known():
    stream = MotionStream()
    assert stream.push(rows(slice(0, 50))) is None
    assert stream.push(rows(slice(50, 200))).time_s[-1] > WALK.time_s[199] - 0.4


def test_a_batch_that_is_overtaken_still_takes_its_place():
    parts = batches(50)
    parts[8], parts[9] = parts[9], parts[8]
    assert_whole_walk(parts)


def test_batches_that_come_twice_count_once_however_late():
    parts = batches()
    assert_whole_walk([*parts[:20], parts[19], *parts[20:30], parts[2], *parts[30:]])


@pytest.mark.parametrize("order", [np.arange(1000)[::-1], np.random.default_rng(0).permutation(1000)])
def test_a_reversed_or_shuffled_batch_is_sorted(order):
    assert_whole_walk([rows(order)])


@pytest.mark.parametrize("size", [25, 1000])
@pytest.mark.parametrize("back_s", [1, 4, 1000])
def test_a_clock_that_is_set_back_loses_nothing(size, back_s):
    time_s, acc = played(batches(size, time_s=WALK.time_s - back_s * (WALK.time_s > 9.99)))
    np.testing.assert_allclose(time_s, WALK.time_s, atol=0.03)
    np.testing.assert_allclose(acc, WALK.acc, atol=1e-5)


@pytest.mark.parametrize("size", [1, 25, 1000])
@pytest.mark.parametrize("wild_s", [-1e6, 1e9])
def test_one_wild_stamp_costs_one_sample(size, wild_s):
    stamps = WALK.time_s.copy()
    stamps[510] = wild_s
    np.testing.assert_array_equal(played(batches(size, time_s=stamps))[0], np.delete(WALK.time_s, 510))


@pytest.mark.parametrize("burst_s", [0.1, 1.0])
def test_samples_stamped_in_bursts_are_spread_out_again(burst_s):
    time_s, acc = played(batches(time_s=np.ceil(WALK.time_s / burst_s + 1e-6) * burst_s))
    np.testing.assert_allclose(acc, WALK.acc, atol=1e-5)
    assert np.abs(time_s - WALK.time_s).max() < 0.05 + 0.3 * burst_s


def test_nan_costs_its_own_row_and_a_hole_in_the_gyroscope_costs_none():
    acc, gyro = WALK.acc.copy(), WALK.gyro.copy()
    acc[100, 1], gyro[200:210] = np.nan, np.inf
    out = MotionStream().push(rows(slice(None), acc=acc, gyro=gyro))
    assert WALK.time_s[100] not in out.time_s
    assert WALK.time_s[205] in out.time_s
    assert np.isfinite(out.gyro).all()


def test_the_magnetometer_is_kept_and_no_gyroscope_is_made_up():
    out = MotionStream().push(Samples(time_s=WALK.time_s, acc=WALK.acc, mag=WALK.acc * 3))
    np.testing.assert_allclose(out.mag, out.acc * 3, atol=1e-4)
    assert out.gyro is None


WRONG = {
    "in g, not": {"acc": WALK.acc / 9.81},
    "no gravity": {"acc": WALK.acc - [0, 9.81, 0]},
    "milli-g": {"acc": WALK.acc * 102},
    "deg/s": {"gyro": WALK.gyro * 57.3 + [3, 0, 0]},
    "5 Hz": {"time_s": WALK.time_s * 10},
    "milliseconds": {"time_s": WALK.time_s * 1000},
}


@pytest.mark.parametrize("size", [10, 1000])
@pytest.mark.parametrize("name", WRONG)
def test_impossible_units_are_refused_by_name_before_anything_gets_through(name, size):
    stream, out = MotionStream(), []
    with pytest.raises(HomeharkError, match=name):
        out.extend(map(stream.push, batches(size, **WRONG[name])))
    assert not any(out)


def test_a_short_file_in_g_is_refused_at_its_end():
    stream = MotionStream()
    stream.push(rows(slice(0, 40), acc=WALK.acc / 9.81))
    with pytest.raises(HomeharkError, match="in g"):
        stream.flush()


def test_a_device_that_slips_into_g_is_refused_meanwhile_and_recovers():
    wrong = (WALK.time_s > 6) & (WALK.time_s < 13)
    stream, out, refusals = MotionStream(), [], 0
    for batch in batches(acc=np.where(wrong[:, None], WALK.acc / 9.81, WALK.acc)):
        try:
            out.append(stream.push(batch))
        except HomeharkError:
            refusals += 1
    time_s = np.concatenate([one.time_s for one in out if one])
    assert refusals
    assert not np.isin(time_s, WALK.time_s[wrong]).any()
    assert time_s[-1] > 19


def test_a_clock_that_stands_still_cannot_fill_the_memory():
    stream, rng = MotionStream(), np.random.default_rng(0)
    with pytest.raises(HomeharkError, match="hardly advance"):
        for _ in range(3):
            stream.push(Samples(time_s=np.zeros(8000), acc=rng.normal([0, 0, 9.8], 0.1, (8000, 3))))


@given(
    st.lists(
        st.tuples(st.integers(0, 950), st.integers(0, 200), st.sampled_from([0, 0, 0, -3, -60, 60])),
        max_size=25,
    )
)
def test_time_only_ever_increases_whatever_arrives(parts):
    stream, times = MotionStream(), [np.empty(0)]
    for start, count, shift_s in parts:
        try:
            out = (
                stream.push(rows(slice(start, start + count), time_s=WALK.time_s + shift_s))
                if count
                else stream.flush()
            )
        except HomeharkError:
            continue
        times += [out.time_s] if out else []
    assert (np.diff(np.concatenate(times)) > 0).all()
