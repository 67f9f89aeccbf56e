"""Each model with its memory of one wearer's recent steps."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from homehark_classify.actions.examples import BACK, THIGH, ExampleModel
from homehark_classify.onnx_session import open_session
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import STEP_S, Step

WATCH_FILE = "network.onnx"
KEEP = 0.6
"""The share of the belief so far that outlasts a step."""
WATCH_SURE = 0.35
EXAMPLES_SURE = 0.35
LIFELESS = 0.06
"""m/s². A wrist on a waking person stirs by more than this every few minutes."""
LIFELESS_STEPS = round(300 / STEP_S)
WAKING_STEPS = round(30 / STEP_S)
"""Turning over in bed does not end a rest."""

BODY_TOO_STRANGE = 8.0
"""Strangers differ from the examples by more than a wearer differs from their own."""
OWN_TOO_STRANGE = 3.0
BODY_NEEDS = {"lying": {BACK}, "standing": {THIGH}, "sitting": {BACK, THIGH}}
"""A level thigh may be sitting or lying, and an upright back sitting or standing."""


class Opinion(NamedTuple):
    action: str
    confidence: float
    sure: bool


class _Belief:
    def __init__(self) -> None:
        self._held: Floats | None = None
        self._until_s = -np.inf

    def follows(self, step: Step) -> bool:
        """Whether the step comes straight after the last one."""
        return abs(step.end_s - self._until_s - STEP_S) < STEP_S / 2

    def add(self, step: Step, values: Floats) -> Floats:
        held = self._held if self._held is not None and self.follows(step) else values
        self._held, self._until_s = KEEP * held + (1 - KEEP) * values, step.end_s
        return self._held


class WatchModel:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / WATCH_FILE, folder / WATCH_FILE)
        self.actions = self._session.get_modelmeta().custom_metadata_map.get("actions", "").split()
        if not self.actions:
            raise HomeharkError(f"{folder} is not a usable watch model")
        self.blank = np.zeros(self._session.get_inputs()[1].shape, np.float32)

    def step(self, signal: Floats, memory: Floats) -> list[Floats]:
        """Each action's chance, and the memory for the next step."""
        return list(self._session.run(None, {"step": signal, "memory": memory}))


class WatchJudge:
    def __init__(self, model: WatchModel) -> None:
        self._model = model
        self._memory: Floats = model.blank
        self._belief = _Belief()
        self._lifeless = 0
        self._resting = False

    def opinion(self, step: Step) -> Opinion | None:
        if step.watch is None:
            return None
        memory = self._memory if self._belief.follows(step) else self._model.blank
        chances, self._memory = self._model.step(step.watch, memory)
        belief = self._belief.add(step, chances)
        if self._is_resting(step.watch):  # A watch on its charger is not sitting.
            return None
        best = int(belief.argmax())
        return Opinion(self._model.actions[best], float(belief[best]), bool(belief[best] >= WATCH_SURE))

    def _is_resting(self, signal: Floats) -> bool:
        if signal[:, :3].std(axis=0).max() < LIFELESS:
            self._lifeless = min(self._lifeless + 1, LIFELESS_STEPS)
        else:
            self._lifeless = max(self._lifeless - LIFELESS_STEPS // WAKING_STEPS, 0) if self._resting else 0
        self._resting = self._lifeless > 0 if self._resting else self._lifeless == LIFELESS_STEPS
        return self._resting


class ExampleJudge:
    """Unsure of a step whose strangeness is over `too_strange`."""

    def __init__(self, model: ExampleModel, too_strange: float = OWN_TOO_STRANGE) -> None:
        self._model = model
        self._too_strange = too_strange
        self._belief = _Belief()

    def opinion(self, step: Step) -> Opinion | None:
        if not (judged := self._model.judge(step.features)):
            return None
        chances, strangeness = judged
        belief = self._belief.add(step, chances * (strangeness <= self._too_strange))
        best = int(belief.argmax())
        return Opinion(self._model.actions[best], float(belief[best]), bool(belief[best] >= EXAMPLES_SURE))


class BodyJudge:
    """For a model of other people, which could only guess at a posture that its sensors do not show."""

    def __init__(self, model: ExampleModel) -> None:
        self._judge = ExampleJudge(model, BODY_TOO_STRANGE)

    def opinion(self, step: Step) -> Opinion | None:
        shown = step.features.keys() & {BACK, THIGH}
        opinion = self._judge.opinion(step) if shown else None
        return opinion if opinion and shown >= BODY_NEEDS.get(opinion.action, set()) else None
