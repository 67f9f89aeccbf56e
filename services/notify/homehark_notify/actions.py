"""A wearer's day: the current action, minutes per action, the last meal, and recording examples."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from homehark_shared.errors import HomeharkError
from homehark_shared.examples import begin_example, clean_label, extend_example
from homehark_shared.messages.actions import STEP_S, UNKNOWN, WINDOW_STEPS, ActionScores, Verdict
from homehark_shared.messages.motion import Placement

STALE = timedelta(seconds=30)
"""With no word for this long, the current action is no longer known."""
MEAL_EATING_S = 120.0
MEAL_WITHIN = timedelta(minutes=5)
"""A meal is `MEAL_EATING_S` of eating within this time, so a hand raised to the face is none."""
MAX_RECORDING = timedelta(minutes=10)
"""A recording that someone forgot to stop must not teach that the whole evening was cooking."""
WINDOW = timedelta(seconds=WINDOW_STEPS * STEP_S)


class DiaryState(Struct, kw_only=True):
    """What outlasts a restart."""

    day: date | None = None
    seconds: dict[str, float] = {}
    movements: dict[str, int] = {}
    last_meal: datetime | None = None


class Summary(Struct, frozen=True, kw_only=True):
    action: str
    confidence: float | None
    missing: list[Placement]
    """Sensors that the action was judged without."""
    minutes_today: dict[str, float]
    last_meal: datetime | None
    """When the wearer was last eating a meal."""
    angles_deg: dict[str, float]
    movements_today: dict[str, int]
    recording: str | None
    """The label that examples are being recorded under."""


@dataclass
class _Recording:
    label: str
    started: datetime
    path: Path | None = None


class ActionDiary:
    """Every time is aware and in the household's zone, whose midnight starts a new day.

    `examples` is this wearer's own folder of recordings.
    """

    def __init__(self, examples: Path, state: DiaryState | None = None) -> None:
        self.state = state or DiaryState()
        self._examples = examples
        self._latest: tuple[datetime, Verdict] | None = None
        self._bites: deque[datetime] = deque(maxlen=round(MEAL_EATING_S / STEP_S))
        self._recording: _Recording | None = None

    def push(self, scores: ActionScores, wall_time_of: Callable[[float], datetime]) -> None:
        timed = [(wall_time_of(verdict.step.end_s), verdict) for verdict in scores.verdicts]
        for at, verdict in timed:
            self._latest = at, verdict
            self._tally(at, verdict)
            self._note_meal(at, verdict)
        for at, verdict in timed:
            self._record(at, verdict)

    def start(self, label: str, now: datetime) -> None:
        """Record examples under this label, in place of any recording under way."""
        self._recording = _Recording(clean_label(label), now)

    def stop(self) -> None:
        self._recording = None

    def summary(self, now: datetime) -> Summary:
        verdict = self._latest[1] if self._latest and now - self._latest[0] < STALE else None
        today = self.state if self.state.day == now.date() else DiaryState()
        angles = verdict.step.angles_deg if verdict else {}
        recording = self._recording
        return Summary(
            action=verdict.action if verdict else UNKNOWN,
            confidence=round(verdict.confidence, 2) if verdict else None,
            missing=verdict.step.missing if verdict else [],
            minutes_today={action: round(seconds / 60, 1) for action, seconds in today.seconds.items()},
            last_meal=self.state.last_meal,
            angles_deg={name: round(float(series[-1])) for name, series in angles.items()},
            movements_today=dict(today.movements),
            recording=recording.label if recording and now - recording.started <= MAX_RECORDING else None,
        )

    def _tally(self, at: datetime, verdict: Verdict) -> None:
        state = self.state
        if state.day and state.day - at.date() == timedelta(days=1):
            return  # Late word of yesterday must not wipe out today.
        if state.day != at.date():
            state.day, state.seconds, state.movements = at.date(), {}, {}
        state.seconds[verdict.action] = state.seconds.get(verdict.action, 0.0) + STEP_S
        for name, count in verdict.step.movements.items():
            state.movements[name] = state.movements.get(name, 0) + count

    def _note_meal(self, at: datetime, verdict: Verdict) -> None:
        if verdict.action.partition("_")[0] == "eating":
            self._bites.append(at)
            if len(self._bites) == self._bites.maxlen and at - self._bites[0] <= MEAL_WITHIN:
                self.state.last_meal = at.replace(microsecond=0)

    def _record(self, at: datetime, verdict: Verdict) -> None:
        recording = self._recording
        # The first windows reach back to before the action began.
        if (
            not recording
            or not verdict.step.features
            or not WINDOW <= at - recording.started <= MAX_RECORDING
        ):
            return
        try:
            recording.path = recording.path or begin_example(self._examples, recording.label, at)
            extend_example(recording.path, verdict.step.features)
        except OSError as error:
            self.stop()
            raise HomeharkError(
                f"stopped recording: cannot write in {self._examples}: {error.strerror}"
            ) from error
