"""Simulated rooms and microphones, for augmentation and for the room protocol."""

import numpy as np
from scipy import fft, signal

from homehark_shared.arrays import Floats
from homehark_shared.messages.sound import RATE_HZ


def at_level(samples: Floats, level_dbfs: float) -> Floats:
    """Scaled so that the RMS of the loudest second is `level_dbfs`."""
    energy = np.concatenate([[0], np.cumsum(np.square(samples), dtype=np.float64)])
    span = min(RATE_HZ, len(samples))
    loudest = np.sqrt((energy[span:] - energy[:-span]).max() / span)
    return samples * np.float32(10 ** (level_dbfs / 20) / max(loudest, 1e-9))


def noise(length: int, level_dbfs: float, rng: np.random.Generator, pole: float = 0.0) -> Floats:
    """White noise, or low-passed by one pole."""
    white = rng.standard_normal(length, np.float32)
    gain = np.sqrt(1 - pole**2) * 10 ** (level_dbfs / 20)
    shaped: Floats = signal.lfilter(np.array([gain], np.float32), np.array([1, -pole], np.float32), white)
    return shaped


def through(samples: Floats, response: Floats) -> Floats:
    heard: Floats = signal.fftconvolve(samples, response)
    return heard


def at_speed(samples: Floats, speed: float) -> Floats:
    """Faster and higher, or slower and lower, to within a percent or two of `speed`."""
    size = fft.next_fast_len(len(samples), real=True)
    new_size = fft.next_fast_len(round(size / speed), real=True)
    changed: Floats = fft.irfft(fft.rfft(samples, size), new_size)[: len(samples) * new_size // size]
    return changed


def imagined_response(rng: np.random.Generator) -> Floats:
    """Direct sound, early echoes and a tail whose highs die first, from a bedroom to a stairwell."""
    reverb_s = np.exp(rng.uniform(np.log(0.12), np.log(1.3)))
    time_s = np.arange(int(min(reverb_s, 1.0) * RATE_HZ)) / RATE_HZ
    diffuse = rng.standard_normal(len(time_s))
    low = signal.sosfilt(signal.butter(1, rng.uniform(200, 2500), fs=RATE_HZ, output="sos"), diffuse)
    tail = low * 10 ** (-3 * time_s / reverb_s)
    tail += (diffuse - low) * 10 ** (-3 * time_s / (reverb_s * rng.uniform(0.5, 1.1)))
    tail[: rng.integers(16, 160)] = 0
    tail /= np.linalg.norm(tail)
    tail[rng.integers(16, 480, 6)] += rng.normal(0, 0.25, 6)
    tail[0] = 10 ** (rng.uniform(-12, 12) / 20)
    response: Floats = tail.astype(np.float32)
    return response
