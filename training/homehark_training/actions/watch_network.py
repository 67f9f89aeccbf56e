"""The watch's network, in torch: convolutions read each 2 s step, and a GRU remembers the steps before."""

import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

from homehark_training.actions.watch_batches import SAMPLES, Batches

WIDTH = 96
UPDATES = 1800
CARRIED = 0.5
"""The share of sequences that begin with the memory of another, as when the wearer changes action."""


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, actions: int) -> None:
        super().__init__()
        shapes = [(11, 48, 6), (48, 64, 5), (64, WIDTH, 3)]
        self.widths = [width for _, _, width in shapes]
        self.layers = nn.ModuleList(
            nn.Linear(before * width, after, bias=False) for before, after, width in shapes
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(after) for _, after, _ in shapes)
        self.mix = nn.Sequential(
            nn.Linear(2 * WIDTH + 3, WIDTH), nn.BatchNorm1d(WIDTH), nn.ReLU(), nn.Dropout(0.15)
        )
        self.memory = nn.GRU(WIDTH, WIDTH)
        self.head = nn.Linear(WIDTH, actions)
        self.step_head = nn.Linear(WIDTH, actions)

    def describe(self, steps: Any) -> Any:
        """(n, SAMPLES, 6) to (n, WIDTH). Typing is far gentler than running, so sizes are compressed."""
        acc, gyro = steps[..., :3], steps[..., 3:]
        gravity = acc.mean(1, keepdim=True)
        lively = torch.cat([(acc - gravity) / 0.3, gyro / 0.15], 2)
        sizes = lively.square().reshape(-1, SAMPLES, 2, 3).sum(3).sqrt()
        lively = torch.cat([lively, sizes], 2)
        signal = torch.cat([lively.sign() * (lively.abs() + 1).log(), (acc / 6).clamp(-3, 3)], 2)
        for layer, norm, width in zip(self.layers, self.norms, self.widths, strict=True):
            # A convolution with stride 2, as one matrix product: on a CPU that trains twice as fast.
            length = (signal.shape[1] - width) // 2 + 1
            patches = torch.cat([signal[:, tap : tap + 2 * length - 1 : 2] for tap in range(width)], 2)
            signal = norm(layer(patches.flatten(0, 1))).relu().reshape(-1, length, layer.out_features)
        return self.mix(torch.cat([signal.mean(1), signal.amax(1), gravity[:, 0] / 6], 1))

    def forward(self, step: Any, memory: Any) -> tuple[Any, Any]:
        """One step, as exported: each action's probability, and the memory for the next step."""
        output, memory = self.memory(self.describe(step[None])[None], memory[None, None])
        return self.head(output[0, 0]).softmax(0), memory[0, 0]


def fit(batches: Batches, actions: list[str], path: Path, seed: int) -> None:
    """Train a network and write it as ONNX."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    network = Network(len(actions))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=UPDATES, pct_start=0.15)
    memory = None
    for _ in range(UPDATES):
        signals, labels = map(torch.from_numpy, batches.draw())
        described = network.describe(signals.flatten(0, 1)).reshape(*labels.shape, WIDTH)
        output, memory = network.memory(described, memory)
        loss = _loss(network.head(output), labels) + 0.5 * _loss(network.step_head(described), labels)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        schedule.step()
        memory = memory.detach() * (torch.rand(1, labels.shape[1], 1) < CARRIED)
    with warnings.catch_warnings(
        action="ignore"
    ):  # The exporter that needs no further package is the old one.
        torch.onnx.export(
            network.eval(),
            (torch.zeros(SAMPLES, 6), torch.zeros(WIDTH)),
            path,
            input_names=["step", "memory"],
            output_names=["chances", "next_memory"],
            dynamo=False,
        )
    exported = onnx.load(path)
    onnx.helper.set_model_props(exported, {"actions": " ".join(actions)})
    onnx.save(exported, path)


def _loss(logits: Any, labels: Any) -> Any:
    return nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), label_smoothing=0.05)
