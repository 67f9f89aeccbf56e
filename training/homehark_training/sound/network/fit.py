"""Gradient descent, and export to ONNX."""

import io
import math
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from homehark_features.sound.network import BANDS
from homehark_training.sound.network.courses import ANY_FALL, CLEAR_FALL, EVERYTHING
from homehark_training.sound.network.layers import Student, Tower
from homehark_training.sound.network.lessons import Lesson, Lessons
from homehark_training.sound.network.sources import Source
from homehark_training.sound.network.takes import FRAME_STEPS
from homehark_training.sound.progress import watched

BATCH = 64
MIMIC_WEIGHT = 120.0
MATRIX_RATE = 0.012
ADAM_RATE = 0.003
DECAY = 0.05
FAST = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def fit(sources: Sequence[Source], steps: int, rng: np.random.Generator) -> Student:
    """`steps` is for the wide tower; the small ones need fewer."""
    torch.manual_seed(rng.integers(2**32))
    student = Student()
    for tower, course, share in (
        (student.wide, EVERYTHING, 1),
        (student.any_fall, ANY_FALL, 11 / 30),
        (student.clear_fall, CLEAR_FALL, 3 / 10),
    ):
        descend(tower, Lessons(sources, rng, course), math.ceil(share * steps))
    student.eval()
    return student


def descend(tower: Tower, lessons: Lessons, steps: int) -> None:
    matrices, rest = list[Tensor](), list[Tensor]()
    for name, weights in tower.train().named_parameters():
        (matrices if weights.ndim > 1 and not name.startswith("head") else rest).append(weights)
    momenta = [torch.zeros_like(weights) for weights in matrices]
    adam = torch.optim.AdamW(rest, ADAM_RATE, fused=True)
    for step in watched(range(steps), "Training"):
        lesson = lessons.draw(BATCH)
        with torch.autocast("cpu", torch.bfloat16, enabled=FAST is torch.bfloat16):
            answers = tower(torch.from_numpy(lesson.mel).float()).float()
        tower.zero_grad()
        _loss(answers, lesson).backward()
        lessons.remember(lesson, answers[..., :2].detach().sigmoid().numpy())
        pace = min((step + 1) / 50, 1, (1 - step / steps) / 0.7)
        adam.param_groups[0]["lr"] = ADAM_RATE * pace
        adam.step()
        for weights, momentum in zip(matrices, momenta, strict=True):
            _muon_step(weights, momentum, MATRIX_RATE * pace)


def _loss(answers: Tensor, lesson: Lesson) -> Tensor:
    logits, mimicked = answers[..., :2], answers[..., 2:]
    truth, trust = (torch.from_numpy(it[..., : logits.shape[2]]) for it in (lesson.truth, lesson.trust))
    loss = cross_entropy(logits, truth * 0.99 + 0.001, trust, reduction="sum")
    if mimicked.numel():
        taught = torch.from_numpy(lesson.taught).sqrt() / 4
        loss += MIMIC_WEIGHT * ((mimicked - taught).square().mean(2) * (taught.sum(2) > 0)).sum()
    return loss / BATCH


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
