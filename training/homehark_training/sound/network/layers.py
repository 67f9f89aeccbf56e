"""The network: a wide tower that hears everything, and two small ones that listen only for falls."""

import torch
from torch import Tensor, nn

from homehark_features.sound.network import STEP_DB
from homehark_shared.arrays import Floats
from homehark_training.sound.yamnet import EMBEDDING

RANGE_DB = 70.0
MOMENTS = 20
"""A frame's length after the strides; a window is 16 of them."""
GAPS = (1, 2, 3)
MOST_VETO = 0.5
"""How far, in log-odds, the tower that knows only clear falls may lower the others' mean."""


def _dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU())


def _views(mel: Tensor) -> Tensor:
    """(frames, 2, steps, bands). Neither view depends on gain, nor the second on the microphone's colour."""
    decibels = (mel - mel.amax((1, 2), keepdim=True)).mul(STEP_DB).clamp(min=-RANGE_DB)
    views = torch.stack([decibels / 15 + 2, (decibels - decibels.mean(1, keepdim=True)) / 8], 3)
    return views.permute(0, 3, 1, 2)


def _rectified(convolution: nn.Conv2d) -> nn.Module:
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU(inplace=True))


def _patches(width: int, bands: int) -> nn.Module:
    """From the views to a cell for every 4 steps and this many bands."""
    return _rectified(nn.Conv2d(2, width, 6, (4, bands), (2, 3 - bands // 2), bias=False))


def _halving(inputs: int, outputs: int, size: tuple[int, int]) -> nn.Module:
    return _rectified(nn.Conv2d(inputs, outputs, size, 2, (size[0] // 2, size[1] // 2), bias=False))


class _Merge(nn.Module):  # type: ignore[misc]
    """Joins neighbouring cells: a strided convolution, which a CPU trains faster as a matrix product."""

    def __init__(self, inputs: int, outputs: int, steps: int, bands: int) -> None:
        super().__init__()
        self.joint = nn.Linear(steps * bands * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.cell = steps, bands

    def forward(self, cells: Tensor) -> Tensor:
        (steps, bands), (width, all_steps, all_bands) = self.cell, map(int, cells.shape[1:])
        if self.training:
            rows = cells.permute(0, 2, 3, 1).reshape(
                -1, all_steps // steps, steps, all_bands // bands, bands * width
            )
            joined = self.joint(rows.transpose(2, 3).flatten(3)).permute(0, 3, 1, 2)
        else:
            kernel = self.joint.weight.view(-1, steps, bands, width).permute(0, 3, 1, 2)
            joined = nn.functional.conv2d(cells, kernel, stride=self.cell)
        return self.norm(joined).relu_()


class _Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width))

    def forward(self, cells: Tensor) -> Tensor:
        return self.change(cells).add_(cells).relu_()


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


class Tower(nn.Module):  # type: ignore[misc]
    """Views to an embedding per window. Its head answers for a fall, a cry, then as the teacher."""

    def __init__(self, spectral: list[nn.Module], moment: int, width: int, size: int, answers: int) -> None:
        super().__init__()
        self.spectral = nn.Sequential(*spectral).to(memory_format=torch.channels_last)
        self.across_bands = _dense(moment, width)
        self.over_time = _OverTime(width, size)
        self.head = nn.Linear(size, answers)
        nn.init.constant_(self.head.bias[:2], -2)

    def embed(self, views: Tensor) -> Tensor:
        cells = self.spectral(views).permute(0, 2, 3, 1)
        return self.over_time(self.across_bands(cells.reshape(-1, self.across_bands[0].in_features)))

    def forward(self, mel: Tensor) -> Tensor:
        return self.head(self.embed(_views(mel)))


class Student(nn.Module):  # type: ignore[misc]
    """(frames, steps, bands) bytes to the towers' embeddings side by side, and the void part of a veto."""

    def __init__(self) -> None:
        super().__init__()
        wide = [_patches(32, 2), _Merge(32, 32, 1, 2), _Residual(32), _Merge(32, 64, 2, 2), _Residual(64)]
        coarse = [_patches(32, 4), _Merge(32, 32, 2, 1), _Residual(32)]
        fine = [_halving(2, 16, (3, 5)), _halving(16, 24, (3, 3)), _halving(24, 32, (3, 3))]
        self.wide = Tower(wide, moment=384, width=128, size=128, answers=2 + EMBEDDING)
        self.any_fall = Tower(coarse, moment=384, width=64, size=32, answers=1)
        self.clear_fall = Tower(fine, moment=192, width=64, size=32, answers=1)

    def forward(self, mel: Tensor) -> Tensor:
        views = _views(mel.float())
        embeddings = [tower.embed(views) for tower in self.children()]
        wide, any_fall, clear_fall = (
            nn.functional.linear(embedding, tower.head.weight[:1], tower.head.bias[:1])
            for tower, embedding in zip(self.children(), embeddings, strict=True)
        )
        veto = ((wide + any_fall) / 2 - clear_fall) / 3
        return torch.cat([*embeddings, (veto - MOST_VETO).relu()], 2)

    def head(self) -> tuple[Floats, Floats]:
        """For a fall the towers' mean logit plus the void veto, for a cry the wide one's."""
        heads = [tower.head for tower in self.children()]
        fall = torch.cat([*(head.weight[0] / len(heads) for head in heads), torch.ones(1)])
        cry = nn.functional.pad(heads[0].weight[1], (0, len(fall) - heads[0].in_features))
        biases = torch.stack([sum(head.bias[0] for head in heads) / len(heads), heads[0].bias[1]])
        return torch.stack([fall, cry], 1).numpy(force=True), biases.numpy(force=True)
