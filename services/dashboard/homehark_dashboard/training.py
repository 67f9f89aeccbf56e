"""Trains on what the household collected. A new model is a candidate until someone chooses to use it."""

import asyncio
import json
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from homehark_dashboard import jobs
from homehark_shared.config import Config
from homehark_shared.errors import HomeharkError
from homehark_shared.messages import actions


@dataclass
class Course:
    """One thing that a household can train."""

    title: str
    command: list[str]
    data: Path
    model: str
    """Its folder among the models."""
    count: Callable[[Path], dict[str, int]]
    error: str = ""
    task: asyncio.Task[None] | None = field(default=None, repr=False)

    @property
    def running(self) -> bool:
        return self.task is not None and not self.task.done()


class Training:
    """Models move between `models/`, where classify finds them, and `training/candidate` and `previous`."""

    def __init__(self, config: Config) -> None:
        self._in_use = config.models_dir
        self._candidates = config.candidates_dir
        self._previous = config.previous_dir
        labelled = config.labelled_dir
        self._courses = {
            "network": Course("Falls and cries", ["network"], labelled / "sounds", "network", _clips),
            "cry_reason": Course(
                "Why the baby cries", ["cry-reason"], labelled / "reasons", "cry_reason", _clips
            ),
        }
        for wearer in config.wearers:
            if any(sensor.placement in actions.PLACEMENTS for sensor in wearer.sensors):
                command, data = ["actions", "--wearer", wearer.id], config.examples_dir / wearer.id
                course = Course(f"Actions: {wearer.name}", command, data, f"actions/{wearer.id}", _examples)
                self._courses[f"actions_{wearer.id}"] = course

    def overview(self) -> dict[str, Any]:
        return {
            name: {
                "title": course.title,
                "collected": course.count(course.data),
                "running": course.running,
                "error": course.error,
                "candidate": None if course.running else _card(self._candidates / course.model),
                "in_use": _card(self._in_use / course.model),
            }
            for name, course in self._courses.items()
        }

    def act(self, name: str, step: str) -> None:
        if name not in self._courses or step not in ("train", "use", "discard", "back"):
            raise HomeharkError("there is no such model or step")
        if any(course.running for course in self._courses.values()):
            raise HomeharkError("a model is being trained; try again when it is done")
        course = self._courses[name]
        candidate, in_use, previous = (
            top / course.model for top in (self._candidates, self._in_use, self._previous)
        )
        if step in ("use", "back") and not _card(candidate if step == "use" else in_use):
            raise HomeharkError("there is no such model")
        course.error = ""
        try:
            if step == "use":
                _move(in_use, previous)
                _move(candidate, in_use)
            elif step == "back":
                _move(in_use, candidate)
                _move(previous, in_use)
            else:
                shutil.rmtree(candidate, ignore_errors=True)
        except OSError as error:
            raise HomeharkError(f"the model could not be moved: {error.strerror}") from error
        if step == "train":
            course.task = asyncio.create_task(self._train(course))

    async def stop(self) -> None:
        running = [course.task for course in self._courses.values() if course.task and course.task.cancel()]
        await asyncio.gather(*running, return_exceptions=True)

    async def _train(self, course: Course) -> None:
        try:
            paths = course.data.absolute(), "--out", self._candidates.absolute()
            with TemporaryDirectory(prefix="homehark-") as folder:  # For its report, which holds sound.
                course.error = (await jobs.homehark("train", *course.command, *paths, cwd=Path(folder))).error
        except HomeharkError as error:
            course.error = str(error)


def _move(source: Path, target: Path) -> None:
    """Afterwards the target is what the source was, even if that is nothing."""
    shutil.rmtree(target, ignore_errors=True)
    if source.exists():
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        source.rename(target)


def _card(folder: Path) -> dict[str, Any] | None:
    try:
        card = json.loads((folder / "card.json").read_bytes())
        return {"summary": card["summary"], "split": card["split"]} | {
            when: card["scores"].get(when, {}) for when in ("before", "after")
        }
    except (OSError, ValueError, KeyError):
        return None


def _clips(folder: Path) -> dict[str, int]:
    return Counter(clip.relative_to(folder).parts[0] for clip in folder.rglob("*.wav"))


def _examples(folder: Path) -> dict[str, int]:
    def label(example: Path) -> str:
        try:
            with example.open("rb") as file:
                return str(json.loads(file.readline())["label"])
        except (OSError, ValueError, KeyError):
            return "unreadable"

    return Counter(map(label, folder.glob("*.jsonl")))
