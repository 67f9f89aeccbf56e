"""Gradient descent, and export to ONNX."""

import io
import warnings
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from homehark_features.sound.network import BANDS
from homehark_training.sound.network.layers import Student
from homehark_training.sound.network.lessons import Lessons
from homehark_training.sound.network.takes import FRAME_STEPS

BATCH = 64
MIMIC_WEIGHT = 0.06
MATRIX_RATE = 0.012
ADAM_RATE = 0.003
DECAY = 0.05
FAST = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def new_student(seed: int) -> Student:
    torch.manual_seed(seed)
    return Student()


def fit(student: Student, lessons: Lessons, steps: int, watched: Iterable[int]) -> None:
    student.train().to(memory_format=torch.channels_last)
    matrices = [weights for weights in student.embedder.parameters() if weights.ndim > 1]
    rest = [weights for weights in student.parameters() if all(weights is not other for other in matrices)]
    momenta = [torch.zeros_like(weights) for weights in matrices]
    adam = torch.optim.AdamW(rest, ADAM_RATE, fused=True)
    for step in watched:
        pace = min((step + 1) / 50, 1, (1 - step / steps) / 0.7)
        lesson = lessons.draw(BATCH)
        truth, trust, taught = map(torch.from_numpy, (lesson.truth, lesson.trust, lesson.taught))
        with torch.autocast("cpu", torch.bfloat16, enabled=FAST is torch.bfloat16):
            logits, mimicked = student(torch.from_numpy(lesson.mel))
        loss = cross_entropy(logits, truth * 0.99 + 0.001, trust, reduction="sum")
        loss += MIMIC_WEIGHT * cross_entropy(mimicked, taught**0.7, reduction="sum")
        student.zero_grad()
        (loss / BATCH).backward()
        adam.param_groups[0]["lr"] = ADAM_RATE * pace
        adam.step()
        for weights, momentum in zip(matrices, momenta, strict=True):
            _muon_step(weights, momentum, MATRIX_RATE * pace)
        lessons.remember(lesson, logits.detach().sigmoid().numpy())
    student.eval()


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
    """The embedder as ONNX, for one frame."""
    onnx = io.BytesIO()
    example = torch.zeros(1, FRAME_STEPS, BANDS, dtype=torch.uint8)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            student.embedder, example, onnx, input_names=["mel"], output_names=["embeddings"], dynamo=False
        )
    return onnx.getvalue()
