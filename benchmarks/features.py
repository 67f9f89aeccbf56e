"""CPU time of the papers' features beside librosa's, from samples to features, on one thread."""

import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import librosa
import numpy as np
from threadpoolctl import threadpool_limits

from homehark_features.sound import cheffena
from homehark_features.sound.shape import peaks_and_valleys
from homehark_features.sound.spectral import hamming, power_spectra
from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import FRAME_S, RATE_HZ

Feature = Callable[[Floats], object]
FRAMING: dict[str, Any] = {"window": "hamming", "center": False}


def their_mfcc(samples: Floats) -> object:
    emphasised = librosa.effects.preemphasis(samples, coef=0.96)
    return librosa.feature.mfcc(
        y=emphasised,
        sr=RATE_HZ,
        n_mfcc=13,
        n_mels=30,
        n_fft=cheffena.SIZE,
        hop_length=cheffena.HOP,
        **FRAMING,
    )


def their_lpc(samples: Floats) -> object:
    """Librosa has only Burg's method, where the paper has Durbin's."""
    emphasised = librosa.effects.preemphasis(samples, coef=0.96)
    frames = librosa.util.frame(emphasised, frame_length=cheffena.SIZE, hop_length=cheffena.HOP, axis=0)
    return librosa.lpc(frames * hamming(cheffena.SIZE), order=cheffena.LPC_ORDER)


def our_contrast(samples: Floats) -> object:
    return peaks_and_valleys(power_spectra(samples, 256, 128, hamming), 8000)


def their_contrast(samples: Floats) -> object:
    return librosa.feature.spectral_contrast(
        y=samples, sr=8000, n_fft=256, hop_length=128, fmin=100, quantile=0.2, **FRAMING
    )


def cpu_ms(feature: Feature, samples: Floats) -> float:
    """The best of several runs, so librosa's compiling and our tables are left out."""
    return 1000 * min(timeit.repeat(lambda: feature(samples), timer=time.process_time, number=1, repeat=15))


def timings() -> Iterator[tuple[str, float, float, float]]:
    """A feature, the seconds of sound, our CPU ms and librosa's."""
    rivals: list[tuple[str, int, Feature, Feature]] = [
        ("MFCC", RATE_HZ, cheffena.cepstra, their_mfcc),
        ("LPC", RATE_HZ, cheffena.predictors, their_lpc),
        ("contrast", 8000, our_contrast, their_contrast),
    ]
    for name, rate_hz, ours, theirs in rivals:
        for seconds in (FRAME_S, 10, 60):
            samples = np.random.default_rng(0).normal(0, 0.1, int(seconds * rate_hz)).astype(np.float32)
            yield name, seconds, cpu_ms(ours, samples), cpu_ms(theirs, samples)


if __name__ == "__main__":
    print("feature   sound s   ours ms  librosa ms  ratio")
    with threadpool_limits(1):
        for name, seconds, our_ms, their_ms in timings():
            print(f"{name:9}{seconds:8}{our_ms:10.2f}{their_ms:12.2f}{our_ms / their_ms:7.2f}")
