import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from homehark_features.resample import Resampler


def test_irregular_samples_of_a_line_land_on_the_line():
    time_s = np.cumsum(np.random.default_rng(0).uniform(0.002, 0.1, 200))
    (run,) = Resampler(50).push(time_s, 3 * time_s[:, None])
    np.testing.assert_allclose(np.diff(run.time_s), 0.02)
    np.testing.assert_allclose(run.values[1:, 0], 3 * run.time_s[1:])


def test_a_hum_at_the_output_rate_does_not_fold_down():
    time_s = np.arange(400) / 200
    (run,) = Resampler(50).push(time_s, np.cos(2 * np.pi * 50 * time_s)[:, None])
    assert np.abs(run.values[1:]).max() < 0.01


def test_a_long_gap_starts_a_new_run_and_a_short_one_is_bridged():
    time_s = np.concatenate([np.arange(50), np.arange(100, 150), np.arange(1000, 1050)]) / 50
    first, second = Resampler(50).push(time_s, np.ones((150, 1)))
    assert len(first.time_s) == 149
    assert second.fresh
    assert second.time_s[0] == 20


@given(st.integers(1, 80), st.sampled_from([12, 50, 200]))
def test_batches_make_no_difference(size, rate_hz):
    rng = np.random.default_rng(1)
    time_s, values = 1.8e9 + np.cumsum(rng.uniform(0.2, 1.8, 300)) / rate_hz, rng.normal(size=(300, 2))
    (whole,) = Resampler(50).push(time_s, values)
    resampler = Resampler(50)
    runs = [
        run for i in range(0, 300, size) for run in resampler.push(time_s[i : i + size], values[i : i + size])
    ]
    np.testing.assert_allclose(np.concatenate([run.values for run in runs]), whole.values, atol=1e-9)
    assert [run.fresh for run in runs] == [True] + [False] * (len(runs) - 1)
