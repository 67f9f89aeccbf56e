"""The network: 2-D convolutions over the spectrogram, 1-D ones over time, and one embedding per window."""

import torch
from torch import Tensor, nn

from homehark_features.sound.network import BANDS, STEP_DB
from homehark_training.sound.yamnet import CLASSES

RANGE_DB = 70.0
BASS_BANDS = 12
WIDTH = 128
EMBEDDING = 128
MOMENTS = 20
"""A frame's length after the strides; a window is 16 of them."""
GAPS = (1, 2, 3)


def _convolution(inputs: int, outputs: int, size: int, stride: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU())


class Embedder(nn.Module):  # type: ignore[misc]
    """(frames, steps, bands) bytes to (frames, windows, EMBEDDING)."""

    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(
            _convolution(3, 16, 5, (2, 2)),
            _convolution(16, 32, 3, (2, 1)),
            _convolution(32, 48, 3, (1, 2)),
            _convolution(48, 64, 3, (2, 2)),
        )
        self.bass = nn.Sequential(
            nn.Conv2d(3, 48, (5, BASS_BANDS), (2, 1), (2, 0), bias=False),
            nn.BatchNorm2d(48),
            nn.ReLU(),
        )
        self.bass_moments = _dense(4 * 48, 64)
        self.across_bands = _dense(64 * BANDS // 8 + 64, WIDTH)
        self.temporal = nn.ModuleList(_dense(3 * WIDTH, WIDTH) for _ in GAPS)
        self.embed = _dense(2 * WIDTH, EMBEDDING)

    def forward(self, mel: Tensor) -> Tensor:
        # Neither view depends on gain, and the second not on the microphone's colour either.
        decibels = mel.float()[:, None] * STEP_DB
        decibels = (decibels - decibels.amax((2, 3), keepdim=True)).clamp(min=-RANGE_DB)
        change = decibels - decibels.mean(2, keepdim=True)
        height = torch.linspace(-1, 1, BANDS).expand_as(decibels)
        views = torch.cat([decibels / 15 + 2, change / 8, height], 1)
        hidden = self.spectral(views).permute(0, 2, 3, 1).flatten(2).flatten(0, 1)
        # A fall is mostly under 400 Hz, which the strides above blur.
        bass = self.bass(nn.functional.pad(views[..., :BASS_BANDS], (0, 0, 1, 1)))
        bass = self.bass_moments(bass.permute(0, 2, 3, 1).reshape(-1, 4 * 48))
        hidden = self.across_bands(torch.cat([hidden, bass], 1)).view(-1, MOMENTS, WIDTH)
        # Dilated convolutions over time, as matrix products: a CPU trains them twice as fast that way.
        for gap, layer in zip(GAPS, self.temporal, strict=True):
            padded = nn.functional.pad(hidden, (0, 0, gap, gap))
            taps = torch.cat([padded[:, :MOMENTS], hidden, padded[:, 2 * gap :]], 2)
            hidden = hidden + layer(taps.flatten(0, 1)).view(-1, MOMENTS, WIDTH)
        windows = torch.stack([hidden[:, :16], hidden[:, 4:]], 1)
        pooled = torch.cat([windows.mean(2), windows.amax(2)], 2)
        return self.embed(pooled.flatten(0, 1)).reshape(-1, 2, EMBEDDING)


class Student(nn.Module):  # type: ignore[misc]
    """The embedder with its two tasks: falls and cries, and telling what YAMNet hears."""

    def __init__(self) -> None:
        super().__init__()
        self.embedder = Embedder()
        self.head = nn.Linear(EMBEDDING, 2)
        self.mimic = nn.Linear(EMBEDDING, CLASSES)
        nn.init.constant_(self.head.bias, -2)
        nn.init.constant_(self.mimic.bias, -5)

    def forward(self, mel: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = self.embedder(mel)
        return self.head(embeddings).float(), self.mimic(embeddings).float()
