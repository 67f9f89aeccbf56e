from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from homehark_training.sound.dataset import Clip
from homehark_training.sound.network.courses import ANY_FALL, CLEAR_FALL, EVERYTHING
from homehark_training.sound.network.lessons import CRY, FALL, Lessons
from homehark_training.sound.network.sources import prepare
from homehark_training.sound.network.takes import STEPS_PER_S

TIME_S = np.arange(48_000) / 16_000
THUMP = np.sin(2 * np.pi * 90 * TIME_S) * np.exp(-abs(TIME_S - 1.5) * 30)


@dataclass(frozen=True, kw_only=True)
class Made(Clip):
    def read(self):
        sound = THUMP if self.label == "fall" else np.sin(2 * np.pi * (500 + 100 * int(self.group)) * TIME_S)
        return sound.astype(np.float32)


@pytest.fixture(scope="module")
def sources():
    labels = ["fall", "cry", *["other"] * 10]
    clips = [Made(path=Path(), label=label, group=str(group)) for group, label in enumerate(labels)]
    return [prepare(clip, None, np.random.default_rng(0)) for clip in clips]


@pytest.mark.parametrize("course", [EVERYTHING, ANY_FALL, CLEAR_FALL])
def test_a_lesson_has_its_courses_shares_and_one_seed_gives_one_lesson(sources, course):
    lesson, again = (Lessons(sources, np.random.default_rng(1), course).draw(100) for _ in range(2))
    shares = lesson.truth[:, 0, [FALL, CRY]].mean(0)
    assert shares == pytest.approx([course.labels["fall"], course.labels.get("cry", 0)])
    assert np.array_equal(lesson.mel, again.mel)


def test_a_window_counts_as_a_fall_only_with_the_impact_inside_it(sources):
    lesson = Lessons(sources, np.random.default_rng(0), CLEAR_FALL).draw(400)
    falls = lesson.truth[:, 0, FALL] > 0
    impacts_s = lesson.mel[falls, :, 2].argmax(1) / STEPS_PER_S
    into_s = (impacts_s[:, None] - [0, 0.5])[lesson.trust[falls, :, FALL] > 0]
    assert 0.1 < into_s.min() < 0.3
    assert 1.3 < into_s.max() < 1.5


def test_a_clip_that_fools_the_network_is_drawn_more_often(sources):
    lessons = Lessons(sources, np.random.default_rng(0), ANY_FALL)
    ends = np.cumsum([len(source.audible) for source in sources])
    for _ in range(12):
        lesson = lessons.draw(64)
        is_hard = np.searchsorted(ends, lesson.spots, "right") == 5
        lessons.remember(lesson, np.tile(is_hard[:, None, None], (1, 2, 1)).astype(float))
    assert is_hard.mean() > 0.4
