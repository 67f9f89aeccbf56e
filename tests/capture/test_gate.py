import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homehark_capture.gate import FRAME, Gate
from homehark_shared.arrays import to_pcm
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.sound.rooms import at_level, noise


def hiss(seconds, level_dbfs, pole=0.0, seed=0):
    return noise(int(seconds * RATE_HZ), level_dbfs, np.random.default_rng(seed), pole)


def wail(seconds, level_dbfs):
    """Harmonics of 450 Hz, with a short breath every 1.3 s."""
    time_s = np.arange(int(seconds * RATE_HZ)) / RATE_HZ
    voice = sum(np.sin(2 * np.pi * 450 * k * time_s) / k for k in (1, 2, 3))
    return at_level(voice * (time_s % 1.3 < 1.0), level_dbfs)


def thud_at(at_s, seconds):
    sound = hiss(seconds, -60)
    sound[int(at_s * RATE_HZ) :][:3200] += hiss(0.2, -25, seed=1)
    return to_pcm(sound)


def whole(samples):
    gate = Gate()
    return gate.push(samples) + gate.flush()


@pytest.mark.parametrize(("level_dbfs", "pole"), [(-200, 0), (-85, 0), (-60, 0.9), (-45, 0.99), (-20, 0)])
def test_steady_noise_opens_nothing_however_loud(level_dbfs, pole):
    assert whole(to_pcm(hiss(120.4, level_dbfs, pole))) == []


def test_a_sound_is_in_three_frames_that_hold_the_streams_own_samples():
    samples = thud_at(10.4, 20)
    frames = whole(samples)
    assert [frame.start / RATE_HZ for frame in frames] == [8.5, 9.5, 10.5]
    for frame in frames:
        assert np.array_equal(frame.samples, samples[frame.start : frame.start + FRAME])
        assert frame.level_dbfs - frame.floor_dbfs > 25


@pytest.mark.parametrize(("at_s", "seconds"), [(0.0, 3), (1.5, 3), (2.8, 3), (3.1, 3.3), (0.1, 0.4)])
def test_a_thud_anywhere_in_a_short_file_is_early_in_some_frame(at_s, seconds):
    into_s = [at_s - frame.start / RATE_HZ for frame in whole(thud_at(at_s, seconds))]
    assert any(0.3 <= seconds <= 1.9 for seconds in into_s)


@given(st.lists(st.integers(0, 6 * RATE_HZ), max_size=12))
def test_frames_do_not_depend_on_how_the_stream_is_cut(cuts):
    samples, gate = thud_at(3.2, 5.7), Gate()
    frames = [frame for part in np.split(samples, sorted(cuts)) for frame in gate.push(part)] + gate.flush()
    expected = whole(samples)
    assert [(it.start, it.floor_dbfs) for it in frames] == [(it.start, it.floor_dbfs) for it in expected]
    assert all(np.array_equal(a.samples, b.samples) for a, b in zip(frames, expected, strict=True))


def test_a_machine_becomes_the_floor_and_a_cry_as_loud_still_opens():
    gate = Gate()
    gate.push(to_pcm(np.concatenate([hiss(5, -65), hiss(20, -30)])))
    assert gate.push(to_pcm(hiss(10, -30, seed=2))) == []
    assert len(gate.push(to_pcm(hiss(6, -30, seed=3) + wail(6, -30)))) == 6


def test_half_an_hour_of_crying_does_not_become_the_floor():
    gate = Gate()
    gate.push(to_pcm(hiss(5, -60)))
    quiet_dbfs, crying = gate.floor_dbfs, to_pcm(wail(26, -20) + hiss(26, -60))
    assert all(len(gate.push(crying)) == 26 for _ in range(70))
    assert gate.floor_dbfs < quiet_dbfs + 10


def test_a_file_that_cries_from_end_to_end_is_all_let_through():
    assert len(whole(to_pcm(wail(7, -20)))) >= 8


def test_the_level_is_in_dbfs():
    gate = Gate()
    gate.push(to_pcm(at_level(np.sin(np.arange(RATE_HZ) * 0.4), -23)))
    assert gate.level_dbfs == pytest.approx(-23, abs=0.2)


def test_an_empty_stream_has_no_frames():
    assert whole(np.zeros(0, np.int16)) == []
