"""The network: a wide tower that hears everything, and two small ones that listen only for falls."""

import torch
from torch import Tensor, nn

from homehark_features.sound.network import BANDS, STEP_DB
from homehark_shared.arrays import Floats
from homehark_training.sound.yamnet import CLASSES

RANGE_DB = 70.0
MOMENTS = 20
"""A frame's length after the strides; a window is 16 of them."""
GAPS = (1, 2, 3)
BASS_BANDS = 16


def _convolution(inputs: int, outputs: int, size: int, stride: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU())


def _views(mel: Tensor) -> list[Tensor]:
    """Neither view depends on gain, and the second not on the microphone's colour either."""
    decibels = (mel - mel.amax((1, 2), keepdim=True)).mul(STEP_DB).clamp(min=-RANGE_DB)
    return [decibels / 15 + 2, (decibels - decibels.mean(1, keepdim=True)) / 8]


class _OverTime(nn.Module):  # type: ignore[misc]
    """(frames * MOMENTS, width) to an embedding per window, (frames, windows, size)."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_dense(3 * width, width) for _ in GAPS)
        self.embed = _dense(2 * width, size)
        self.width, self.size = width, size

    def forward(self, moments: Tensor) -> Tensor:
        hidden = moments.view(-1, MOMENTS, self.width)
        # Dilated convolutions, written as matrix products, which a CPU trains faster.
        for gap, layer in zip(GAPS, self.layers, strict=True):
            padded = nn.functional.pad(hidden, (0, 0, gap, gap))
            taps = torch.cat([padded[:, :MOMENTS], hidden, padded[:, 2 * gap :]], 2)
            hidden = hidden + layer(taps.flatten(0, 1)).view(-1, MOMENTS, self.width)
        windows = torch.stack([hidden[:, :16], hidden[:, 4:]], 1)
        pooled = torch.cat([windows.mean(2), windows.amax(2)], 2)
        return self.embed(pooled.flatten(0, 1)).view(-1, 2, self.size)


class Wide(nn.Module):  # type: ignore[misc]
    """Convolutions over the whole spectrogram. It also learns to tell what YAMNet hears."""

    def __init__(self) -> None:
        super().__init__()
        self.spectral = nn.Sequential(
            _convolution(3, 16, 5, (2, 2)),
            _convolution(16, 32, 3, (2, 1)),
            _convolution(32, 48, 3, (1, 2)),
            _convolution(48, 64, 3, (2, 2)),
        )
        self.across_bands = _dense(64 * BANDS // 8, 128)
        self.over_time = _OverTime(128, 128)
        self.head = nn.Linear(128, 2 + CLASSES)
        nn.init.constant_(self.head.bias, -5)
        nn.init.constant_(self.head.bias[:2], -2)

    def forward(self, mel: Tensor) -> Tensor:
        height = torch.linspace(-1, 1, BANDS).expand_as(mel)
        hidden = self.spectral(torch.stack([*_views(mel), height], 1))
        return self.over_time(self.across_bands(hidden.permute(0, 2, 3, 1).flatten(2).flatten(0, 1)))


class Thud(nn.Module):  # type: ignore[misc]
    """Sees the bass in full, where a fall is, and the rest coarsely."""

    def __init__(self) -> None:
        super().__init__()
        self.width = 2 * 2 * (BASS_BANDS + (BANDS - BASS_BANDS) // 4)
        self.pairs = _dense(self.width, 64)
        self.moments = _dense(4 * 64, 96)
        self.over_time = _OverTime(96, 32)
        self.head = nn.Linear(32, 1)

    def forward(self, mel: Tensor) -> Tensor:
        coarse = nn.functional.avg_pool1d(mel[..., BASS_BANDS:], 4)
        views = torch.cat(_views(torch.cat([mel[..., :BASS_BANDS], coarse], 2)), 2)
        pairs = self.pairs(nn.functional.pad(views, (0, 0, 1, 1)).reshape(-1, self.width))
        return self.over_time(self.moments(pairs.view(-1, 4 * 64)))


class Student(nn.Module):  # type: ignore[misc]
    """(frames, steps, bands) bytes to the towers' embeddings, side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.wide = Wide()
        self.thuds = nn.ModuleList([Thud(), Thud()])

    def forward(self, mel: Tensor) -> Tensor:
        return torch.cat([tower(mel.float()) for tower in (self.wide, *self.thuds)], 2)

    def head(self) -> tuple[Floats, Floats]:
        """Weights and biases: the mean of the towers' logits for a fall, and the wide one's for a cry."""
        heads = [tower.head for tower in (self.wide, *self.thuds)]
        fall = torch.cat([head.weight[0] for head in heads]) / len(heads)
        cry = nn.functional.pad(heads[0].weight[1], (0, len(fall) - heads[0].in_features))
        biases = torch.stack([sum(head.bias[0] for head in heads) / len(heads), heads[0].bias[1]])
        return torch.stack([fall, cry], 1).numpy(force=True), biases.numpy(force=True)
