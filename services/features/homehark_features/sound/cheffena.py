"""Cheffena's four descriptions of a clip. The live detector uses the paper's best, the spectrogram."""

import numpy as np

from homehark_features.sound.cepstrum import decibels, mfcc
from homehark_features.sound.lpc import lpc
from homehark_features.sound.pursuit import matching_pursuit
from homehark_features.sound.spectral import filtered_spectra, frames, hamming, mel_filters, power_spectra
from homehark_features.sound.windows import windows
from homehark_shared.arrays import Array, Floats
from homehark_shared.messages.sound import RATE_HZ

SIZE = 1024
HOP = round(0.32 * SIZE)
LPC_ORDER = RATE_HZ // 1000 + 4
"""The paper's rule, which gave it 48 at 44.1 kHz."""
ATOMS = 5


def extract(samples: Floats) -> Array:
    """A frame to (windows, 513)."""
    return np.stack([spectrogram(window) for window in windows(samples)])


def spectrogram(samples: Floats) -> Floats:
    """(513,): the mean power at each frequency, in dB."""
    return decibels(power_spectra(samples, SIZE, HOP, hamming).mean(axis=0))


def cepstra(samples: Floats) -> Floats:
    """(frames, 13)"""
    filters = mel_filters(SIZE, 30, 0, RATE_HZ / 2)
    return mfcc(filtered_spectra(emphasised(samples), SIZE, HOP, filters, hamming), 13)


def predictors(samples: Floats) -> Floats:
    """(frames, 20)"""
    return lpc(frames(emphasised(samples), SIZE, HOP) * hamming(SIZE), LPC_ORDER)


def pursued(samples: Floats) -> Floats:
    """(frames, 1024)"""
    return matching_pursuit(np.ascontiguousarray(frames(samples, SIZE, HOP)), ATOMS)


def emphasised(samples: Floats) -> Floats:
    return np.concatenate([samples[:1], samples[1:] - 0.96 * samples[:-1]])
