"""Gradient descent, and export to ONNX."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from homehark_features.sound.network import BANDS
from homehark_training.sound.network.layers import Student
from homehark_training.sound.network.lessons import Lessons, Source
from homehark_training.sound.network.takes import FRAME_STEPS
from homehark_training.sound.progress import watched
from homehark_training.sound.yamnet import CLASSES

BATCH = 64
MIMIC_WEIGHT = 0.06
MATRIX_RATE = 0.012
ADAM_RATE = 0.003
DECAY = 0.05
FAST = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def new_student(seed: int) -> Student:
    torch.manual_seed(seed)
    return Student()


def fit(student: Student, sources: Sequence[Source], steps: int, rng: np.random.Generator) -> None:
    student.train()
    student.wide.to(memory_format=torch.channels_last)
    _descend([student.wide], Lessons(sources, rng), steps)
    _descend(student.thuds, Lessons(sources, rng, falls_only=True), steps // 2 + 1)
    student.eval()


def _descend(towers: Sequence[nn.Module], lessons: Lessons, steps: int) -> None:
    """The towers see the same lessons, and each answers for itself."""
    matrices, rest = list[Tensor](), list[Tensor]()
    for tower in towers:
        for name, weights in tower.named_parameters():
            (matrices if weights.ndim > 1 and not name.startswith("head") else rest).append(weights)
    momenta = [torch.zeros_like(weights) for weights in matrices]
    adam = torch.optim.AdamW(rest, ADAM_RATE, fused=True)
    for step in watched(range(steps), "Training"):
        lesson = lessons.draw(BATCH)
        mel = torch.from_numpy(lesson.mel).float()
        # A tower answers for the first few of these: fall, cry, then each of YAMNet's classes.
        truth = torch.from_numpy(np.concatenate([lesson.truth * 0.99 + 0.001, lesson.taught**0.7], 2))
        trust = nn.functional.pad(torch.from_numpy(lesson.trust), (0, CLASSES), value=MIMIC_WEIGHT)
        for tower in towers:
            with torch.autocast("cpu", torch.bfloat16, enabled=FAST is torch.bfloat16):
                logits = tower.head(tower(mel)).float()
            tasks = logits.shape[2]
            tower.zero_grad()
            (
                cross_entropy(logits, truth[..., :tasks], trust[..., :tasks], reduction="sum") / BATCH
            ).backward()
        lessons.remember(lesson, logits[..., :2].detach().sigmoid().numpy())
        pace = min((step + 1) / 50, 1, (1 - step / steps) / 0.7)
        adam.param_groups[0]["lr"] = ADAM_RATE * pace
        adam.step()
        for weights, momentum in zip(matrices, momenta, strict=True):
            _muon_step(weights, momentum, MATRIX_RATE * pace)


def _muon_step(weights: Tensor, momentum: Tensor, rate: float) -> None:
    """Muon: a step along the orthogonalised momentum. torch's own Muon takes no convolutions."""
    momentum.lerp_(weights.grad, 0.08)
    step = weights.grad.lerp(momentum, 0.92).flatten(1)
    step = (step / (step.norm() + 1e-9)).to(FAST)
    for _ in range(4):
        gram = step @ step.T
        step = 3.4445 * step + (2.0315 * gram @ gram - 4.775 * gram) @ step
    weights.data.mul_(1 - rate * DECAY).sub_(step.view(weights.shape), alpha=rate)


def export(student: Student) -> bytes:
    """The towers without their heads, as ONNX."""
    onnx = io.BytesIO()
    example = torch.zeros(1, FRAME_STEPS, BANDS, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            student,
            example,
            onnx,
            input_names=["mel"],
            output_names=["embeddings"],
            dynamic_axes={"mel": {0: "frames"}},
            dynamo=False,
        )
    return onnx.getvalue()
