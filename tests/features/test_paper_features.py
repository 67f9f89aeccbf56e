import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, signal

from homehark_features.sound import cheffena, cry_reason, droghini, extract
from homehark_features.sound.cepstrum import deltas
from homehark_features.sound.endpoints import crying, sounding, zero_crossings
from homehark_features.sound.lpc import lpc
from homehark_features.sound.narrowband import narrow
from homehark_features.sound.pursuit import gabor_atoms, matching_pursuit
from homehark_features.sound.shape import centroid_and_bandwidth, peaks_and_valleys, roll_off

FRAMING = {"window": "hamming", "center": False}


@pytest.fixture(scope="module")
def sound():
    time_s = np.arange(40_000) / 16_000
    hiss = np.random.default_rng(0).normal(0, 0.02, len(time_s))
    return (0.3 * signal.chirp(time_s, 300, 2.5, 3000) + hiss).astype(np.float32)


@pytest.fixture(scope="module")
def power(sound):
    return np.abs(librosa.stft(sound, n_fft=256, hop_length=128, **FRAMING)) ** 2


def librosa_mfcc(samples, rate_hz, size, hop, bands):
    mel = librosa.feature.melspectrogram(
        y=samples, sr=rate_hz, n_fft=size, hop_length=hop, n_mels=bands, htk=True, norm=None, **FRAMING
    )
    return librosa.feature.mfcc(S=librosa.power_to_db(mel, top_db=None), n_mfcc=13).T


@pytest.mark.parametrize("length", [1, 2, 41, 1000, 1001])
def test_narrowing_matches_scipy(sound, length):
    np.testing.assert_allclose(narrow(sound[:length]), signal.resample_poly(sound[:length], 1, 2), atol=1e-6)


def test_the_spectrogram_matches_scipy(sound):
    _, _, spectra = signal.spectrogram(
        sound,
        window="hamming",
        nperseg=1024,
        noverlap=696,
        detrend=False,
        scaling="spectrum",
        mode="magnitude",
    )
    expected = 10 * np.log10(np.mean((spectra * 0.54 * 1024) ** 2, axis=1))
    np.testing.assert_allclose(cheffena.spectrogram(sound), expected, atol=0.01)


def test_cheffenas_mfccs_match_librosa(sound):
    emphasised = signal.lfilter([1, -0.96], 1, sound)
    np.testing.assert_allclose(
        cheffena.cepstra(sound), librosa_mfcc(emphasised, 16_000, 1024, 328, 30), atol=0.01
    )


def test_droghinis_mfccs_and_derivatives_match_librosa(sound):
    static = librosa_mfcc(signal.resample_poly(sound, 1, 2), 8000, 128, 64, 24)
    slopes = librosa.feature.delta(static, width=5, axis=0, mode="nearest")
    bends = librosa.feature.delta(slopes, width=5, axis=0, mode="nearest")
    np.testing.assert_allclose(droghini.cepstra(sound), np.hstack([static, slopes, bends]), atol=0.01)


def test_576_ms_make_the_papers_71_frames(sound):
    assert droghini.cepstra(sound[: 576 * 16]).shape == (71, 39)


def test_droghinis_windows_ignore_gain_and_the_silence_before_a_stream(sound):
    np.testing.assert_allclose(droghini.extract(sound / 10), droghini.extract(sound), atol=0.1)
    begun = np.concatenate([np.zeros(24_000, np.float32), sound[:16_000]])
    assert np.quantile(droghini.extract(begun)[:, :, 0], 0.1) > -100  # Silence itself is at -490.


def test_one_frame_has_no_slope():
    assert not deltas(np.ones((1, 3))).any()


def test_lpc_matches_scipys_toeplitz_solver(sound):
    emphasised = signal.lfilter([1, -0.96], 1, sound)
    for index in (0, 50, 100):
        frame = emphasised[index * 328 :][:1024] * signal.get_window("hamming", 1024)
        lags = signal.correlate(frame, frame)[1023:][:21]
        expected = linalg.solve_toeplitz(lags[:-1], lags[1:])
        np.testing.assert_allclose(cheffena.predictors(sound)[index], expected, atol=1e-4)


def test_lpc_of_silence_is_zero():
    assert not lpc(np.zeros((2, 64), np.float32), 8).any()


def test_gabor_atoms_are_scipys_gaussians_times_cosines():
    atoms = gabor_atoms(1024).reshape(8, 4, 35, 1024)
    envelope = signal.windows.gaussian(2049, 32 / np.sqrt(2 * np.pi))[1024 - 128 :][:1024]
    expected = envelope * np.cos(2 * np.pi * 0.5 * 35**-2.6 * 20**2.6 * (np.arange(1024) - 128))
    np.testing.assert_allclose(atoms[4, 2, 19], expected / linalg.norm(expected), atol=1e-6)


def test_matching_pursuit_matches_greedy_least_squares_on_the_residual(sound):
    atoms, frame = gabor_atoms(1024).astype(float), sound[9000:10_024]
    residual = frame.astype(float)
    for _ in range(5):
        atom = min(atoms, key=lambda atom: linalg.norm(residual - atom * (atom @ residual)))
        residual -= atom * linalg.lstsq(atom[:, None], residual)[0]
    np.testing.assert_allclose(matching_pursuit(frame[None], 5)[0], frame - residual, atol=1e-4)


def test_centroid_bandwidth_and_roll_off_match_librosa(power):
    centroid, bandwidth = centroid_and_bandwidth(power.T)
    for bins, reference in [
        (centroid, librosa.feature.spectral_centroid),
        (bandwidth, librosa.feature.spectral_bandwidth),
        (roll_off(power.T), librosa.feature.spectral_rolloff),
    ]:
        np.testing.assert_allclose(bins * 8000 / 256, reference(S=power, sr=8000)[0], rtol=1e-3)


def test_peaks_less_valleys_are_librosas_contrast(power):
    peaks, valleys = peaks_and_valleys(power.T, 8000)
    contrast = {"S": np.sqrt(power), "sr": 8000, "fmin": 100, "quantile": 0.2}
    np.testing.assert_allclose(peaks - valleys, librosa.feature.spectral_contrast(**contrast).T, atol=1e-3)
    linear = librosa.feature.spectral_contrast(**contrast, linear=True).T
    np.testing.assert_allclose(10 ** (peaks / 10) - 10 ** (valleys / 10), linear, rtol=1e-3, atol=1e-5)


def test_a_clips_time_features_and_mfccs_match_librosa(sound):
    narrowed = signal.resample_poly(sound, 1, 2)
    narrowed /= np.abs(narrowed).max()
    framing = {"frame_length": 256, "hop_length": 128}
    framed = librosa.util.frame(narrowed, **framing)
    cepstra = librosa_mfcc(narrowed, 8000, 256, 128, 26)[:, 1:]
    expected = {
        "magnitude": linalg.norm(framed, 1, axis=0)[:, None],
        "average": framed.mean(axis=0)[:, None],
        "rms": librosa.feature.rms(y=narrowed, center=False, **framing).T,
        "zero crossings": librosa.feature.zero_crossing_rate(narrowed, center=False, **framing).T,
        "mfcc": np.hstack([cepstra, librosa.feature.delta(cepstra, width=5, axis=0, mode="nearest")]),
    }
    vector = cry_reason.extract(sound)
    for name, tracks in expected.items():
        summary = np.concatenate([tracks.mean(axis=0), tracks.std(axis=0)])
        np.testing.assert_allclose(
            vector[name == cry_reason.FEATURE_OF_COLUMN], summary, rtol=1e-3, atol=1e-4
        )


def test_endpoints_drop_what_is_under_a_tenth_of_the_loudest():
    assert sounding(np.array([0.5, 10, 1.1, 0.9])).tolist() == [False, True, True, False]


def test_crying_needs_a_long_run_with_a_voiced_frame():
    amplitude = np.array([0, 1, 0] + [0.3] * 6 + [0, 0.3, 0.3, 1, 0.3, 0.15, 0.15, 0])
    crossing_rate = np.zeros(len(amplitude))
    crossing_rate[14] = 0.3
    assert np.flatnonzero(crying(amplitude, amplitude**2, crossing_rate)).tolist() == [10, 11, 12, 13, 14]


def test_crossings_count_changes_of_sign():
    assert zero_crossings(np.array([[1, -1, -1, 1], [0, 0, 0, 0]])).tolist() == [2, 0]


def test_silence_around_a_cry_and_its_gain_hardly_change_its_vector(sound):
    padded = np.pad(sound / 20, 256 * 60)
    centroid = cry_reason.FEATURE_OF_COLUMN == "centroid"
    np.testing.assert_allclose(
        cry_reason.extract(padded)[centroid], cry_reason.extract(sound)[centroid], rtol=0.03
    )


@given(length=st.integers(0, 4000), peak=st.sampled_from([0, 1, 32767]), steady=st.booleans())
def test_any_clip_has_a_finite_vector(length, peak, steady):
    samples = np.random.default_rng(length).integers(peak if steady else -peak, peak + 1, length, np.int16)
    vector = extract("cry_reason", samples)
    assert vector.shape == (90,)
    assert np.isfinite(vector).all()


@pytest.mark.parametrize("method", ["cheffena", "droghini", "infant_cry"])
@pytest.mark.parametrize("value", [0, -32768])
def test_a_dead_microphone_gives_finite_vectors_for_each_window(method, value):
    vectors = extract(method, np.full(40_000, value, np.int16))
    assert len(vectors) == 2
    assert np.isfinite(vectors).all()
