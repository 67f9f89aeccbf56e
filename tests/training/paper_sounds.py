"""Synthetic sounds that the papers' methods can tell apart."""

import numpy as np
from scipy import signal
from scipy.io import wavfile

RATE_HZ = 16_000


def wail(rng, pitch_hz=450, seconds=4.0):
    time_s = np.arange(int(seconds * RATE_HZ)) / RATE_HZ
    phase = 2 * np.pi * np.cumsum(pitch_hz * rng.uniform(0.95, 1.05) + 20 * np.sin(9 * time_s)) / RATE_HZ
    return 0.1 * sum(np.sin(k * phase) / k for k in range(1, 6)) * np.abs(np.sin(4 * time_s)) ** 0.5


def thud(rng, seconds=2.0):
    time_s = np.arange(int(seconds * RATE_HZ)) / RATE_HZ
    rumble = signal.sosfilt(signal.butter(2, 200, fs=RATE_HZ, output="sos"), rng.normal(size=len(time_s)))
    return 1.5 * rumble * np.exp(-6 * np.abs(time_s - 0.5)) * (time_s > 0.5)


def clank(rng):
    return thud(rng) * np.sin(0.4 * np.arange(2 * RATE_HZ))


def rustle(rng, seconds=4.0):
    time_s = np.arange(int(seconds * RATE_HZ)) / RATE_HZ
    band = signal.butter(2, rng.uniform(1500, 2000), "highpass", fs=RATE_HZ, output="sos")
    return 0.05 * signal.sosfilt(band, rng.normal(size=len(time_s))) * np.sin(rng.uniform(3, 5) * time_s) ** 4


def in_room(rng, sound):
    padded = np.pad(sound, 2 * RATE_HZ)
    return padded + rng.normal(0, 0.001, len(padded))


def pcm(sound):
    return (sound.clip(-1, 1) * 32767).astype(np.int16)


def write(path, sound):
    path.parent.mkdir(parents=True, exist_ok=True)
    wavfile.write(path, RATE_HZ, pcm(sound))
