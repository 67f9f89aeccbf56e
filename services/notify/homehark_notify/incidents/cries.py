"""Crying as episodes: one start, at most one push, one end."""

from collections.abc import Callable

from homehark_notify.incidents.incident import Evidence, Incident, Journal
from homehark_notify.incidents.rooms import Rooms
from homehark_shared.config import alerts
from homehark_shared.messages.envelope import RESEND_FOR_S

BREATH_S = 5.0
"""A shorter pause counts as crying."""
SETTLED_S = 6.0
"""After this long, every room that hears an episode's baby has had time to say so."""
LOUDER_DB = 6.0
CATCH_UP_S = 5.0
"""No episode ends this soon after its own start or notify's, while resent sound may be arriving."""


class Cries:
    def __init__(
        self,
        timers: alerts.Cries,
        journal: Journal,
        rooms: Rooms,
        *,
        is_deaf: Callable[[str], bool],
        call_carers: Callable[[Incident], bool],
        started_s: float,
    ) -> None:
        self._timers = timers
        self._journal = journal
        self._rooms = rooms
        self._is_deaf = is_deaf
        self._call_carers = call_carers
        self._started_s = started_s

    def heard(self, evidence: Evidence, now_s: float) -> None:
        episode = self._episode_of(evidence)
        if episode is None:
            episode = self._journal.open("cry", evidence.start_s)
            if evidence.muted:
                self._rooms.claim(episode, evidence)
                self._journal.move(episode, "muted", evidence.muted)
        settled = evidence.start_s - episode.start_s > SETTLED_S
        moves_to_nursery = self._rooms.is_nursery(evidence.source) and not self._rooms.is_nursery(
            episode.room
        )
        if episode.stage in ("gathering", "crying") and (not settled or moves_to_nursery or not episode.room):
            self._rooms.claim(episode, evidence)
        else:
            episode.heard.setdefault(evidence.source, round(evidence.above_floor_db, 1))
        episode.crying = _merged([*episode.crying, (evidence.start_s, evidence.end_s)])
        if evidence.start_s < episode.start_s:
            self._journal.backdate(episode, evidence.start_s)
        episode.end_s = max(episode.end_s, evidence.end_s)
        episode.confidence = max(episode.confidence, evidence.confidence)
        self._journal.save(episode)
        if episode.stage == "ended" and now_s - episode.end_s < self._timers.quiet_s / 2:
            self._journal.move(episode, "crying", "crying again")

    def drill(self, room: str, carer: str | None, now_s: float) -> None:
        episode = self._journal.open("cry", now_s)
        episode.room, episode.drill, episode.only_for = room, True, carer
        self._journal.move(episode, "crying", "started")

    def tick(self, now_s: float) -> None:
        for episode in self._journal.of("cry"):
            if episode.stage == "gathering" and self._rooms.gathered(episode, "cry", now_s):
                self._journal.move(episode, "crying", "started")
            if episode.stage != "crying":
                continue
            long_enough = episode.drill or episode.crying_s >= self._timers.push_after_s
            if long_enough and not episode.rounds and self._call_carers(episode):
                episode.rounds = 1
                self._journal.save(episode)
            if self._is_over(episode, now_s):
                self._journal.move(episode, "ended", "quiet again")

    def _is_over(self, episode: Incident, now_s: float) -> bool:
        """A room that cannot be heard is not a quiet one, for as long as its sound may still arrive."""
        if now_s - self._started_s < CATCH_UP_S or now_s - episode.moved_s < CATCH_UP_S:
            return False
        grace_s = RESEND_FOR_S if self._is_deaf(episode.room or "") else 0
        return now_s - episode.end_s >= self._timers.quiet_s + grace_s

    def _episode_of(self, evidence: Evidence) -> Incident | None:
        candidates = [
            episode
            for episode in self._journal.of("cry")
            if not episode.drill and (episode.stage == "muted") == bool(evidence.muted)
            if self._is_during(episode, evidence)
        ]
        own = (episode for episode in candidates if episode.room == evidence.source)
        overheard = (episode for episode in candidates if self._is_overheard(episode, evidence))
        return next(own, None) or next(overheard, None)

    def _is_during(self, episode: Incident, evidence: Evidence) -> bool:
        if evidence.end_s < episode.start_s - self._timers.quiet_s:
            return False
        if episode.stage == "false_alarm":  # Someone said so of what they heard, not of whatever follows.
            return evidence.start_s <= min(episode.moved_s, episode.end_s) + BREATH_S
        return (
            episode.stage in ("gathering", "crying")
            or evidence.start_s < episode.end_s + self._timers.quiet_s
        )

    def _is_overheard(self, episode: Incident, evidence: Evidence) -> bool:
        """Whether another room's detection is this episode's baby, through a wall or a baby monitor."""
        known = evidence.source in episode.heard
        if not known and not episode.start_s - BREATH_S <= evidence.start_s <= episode.end_s + BREATH_S:
            return False
        if evidence.start_s - episode.start_s <= SETTLED_S:
            return True
        if self._rooms.is_nursery(episode.room) != self._rooms.is_nursery(evidence.source):
            return True
        # A room that was quieter before, and is now about as loud as the episode's own, has its own baby.
        as_before = known and evidence.above_floor_db < episode.heard[evidence.source] + LOUDER_DB
        own_db = self._rooms.level_db(episode.room or "", evidence.start_s, evidence.end_s)
        return as_before or evidence.above_floor_db < own_db - LOUDER_DB / 2


def _merged(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    merged: list[tuple[float, float]] = []
    for start_s, end_s in sorted(spans):
        if merged and start_s <= merged[-1][1] + BREATH_S:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end_s))
        else:
            merged.append((start_s, end_s))
    return merged
