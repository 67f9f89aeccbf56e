import librosa
import numpy as np

from homehark_features.sound import network


def test_log_mel_is_librosas_to_within_half_a_step():
    rng = np.random.default_rng(0)
    chirp = librosa.chirp(fmin=50, fmax=5000, sr=16_000, length=40_000)
    samples = (0.3 * chirp + rng.normal(0, 0.003, 40_000)).astype(np.float32)
    power = librosa.feature.melspectrogram(
        y=samples,
        sr=16_000,
        n_fft=network.SIZE,
        hop_length=network.HOP,
        center=False,
        n_mels=network.BANDS,
        fmin=network.LOW_HZ,
        fmax=network.HIGH_HZ,
        htk=True,
        norm=None,
    )
    decibels = network.extract(samples) * network.STEP_DB + network.LOWEST_DB
    np.testing.assert_allclose(decibels, librosa.power_to_db(power, top_db=None).T, atol=0.26)


def test_silence_and_full_scale_both_fit_in_a_byte():
    tone = np.sin(np.arange(40_000, dtype=np.float32) * 0.4)
    assert network.extract(tone * 0).max() == 0
    assert network.extract(tone).max(axis=1).min() > 245
