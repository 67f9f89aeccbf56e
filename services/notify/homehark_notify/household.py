"""Notify's core: takes the mesh's messages and the passing of time, and keeps the household's picture."""

from collections.abc import Callable

from homehark_notify.actions import DiaryState
from homehark_notify.choices import Choices
from homehark_notify.clock import Clock
from homehark_notify.context import Context
from homehark_notify.days import Days
from homehark_notify.detect import Detection
from homehark_notify.detect.sound import SoundDetector, threshold
from homehark_notify.evidence import EvidenceCollector
from homehark_notify.health import Health
from homehark_notify.incidents.cries import Cries
from homehark_notify.incidents.falls import Falls
from homehark_notify.incidents.inactivity import Inactivity, Quiet
from homehark_notify.incidents.incident import Evidence, Incident, Journal
from homehark_notify.incidents.rooms import CLIP_LEAD_S, Rooms
from homehark_notify.labels import Labels
from homehark_notify.messenger import Messenger
from homehark_notify.outbox import Outbox
from homehark_notify.receipts import Receipts
from homehark_notify.storage.clips import ClipStore
from homehark_notify.storage.database import Database
from homehark_notify.teaching import Teaching, Template
from homehark_notify.wearer import WearerWatch
from homehark_shared.arrays import Pcm
from homehark_shared.config import Config
from homehark_shared.messages.envelope import Drill, Message, Probe, Stamp
from homehark_shared.messages.sound import About, Answer, Question, SoundScores
from homehark_shared.messages.wearer import WearerScores
from homehark_shared.topics import Stage, Topics

HOLD_S = 3.0
"""A frame that might be part of a detection is acknowledged only once its neighbours have been seen."""
HOUSEHOLD_SOUND_DB = 12.0
"""A sound this far above a room's floor is a sign of life; a fridge starting is not."""
DRILL_WAIT_S = 10.0
CHORES_EVERY_S = 60.0
SAVE_AGAIN_S = 2.0


class Household:
    def __init__(
        self, config: Config, database: Database, clock: Clock, send: Callable[[str, Message], None]
    ) -> None:
        self.config, self.clock = config, clock
        self._database, self._send, self._topics = database, send, Topics(config.mqtt.prefix)
        self.receipts = Receipts()
        self.choices = Choices(database)
        self.context = Context(config)
        self.outbox = Outbox(database)
        self.messenger = Messenger(config, clock, self.outbox, self.choices)
        self.journal = Journal(database.table("incidents", Incident), clock, self.messenger.stage_changed)
        diaries = database.table("settings", DiaryState, prefix="diary/")
        self.wearers = {one.id: WearerWatch(one, config.examples_dir, diaries) for one in config.wearers}
        self.health = Health(config, database, self.choices, self.wearers, clock.started_s)
        self._listeners = {room.id: (room, SoundDetector()) for room in config.rooms}
        self._rooms = Rooms(config.rooms)
        self.clips = ClipStore(config.data_dir / "clips", config.clips)
        self.falls = Falls(
            config.falls,
            self.journal,
            self._rooms,
            is_up=lambda one, fell_s: one in self.wearers and self.wearers[one].is_up(fell_s, clock.now_s),
            call_carers=self.messenger.alarm,
        )
        self._cries = Cries(
            config.cries,
            self.journal,
            self._rooms,
            is_deaf=lambda room: self.health.is_cut_off(room, clock.now_s),
            call_carers=self.messenger.cry,
            started_s=clock.started_s,
        )
        self._inactivity = Inactivity(config.inactivity, database.table("settings", Quiet, prefix="quiet"))
        self.teaching = Teaching(
            database.table("templates", Template),
            self.journal,
            self.clips,
            ask=self._ask,
            tell=self.messenger.template,
        )
        self.evidence = EvidenceCollector(
            self.journal,
            self.clips,
            request=lambda source, request: send(self._topics.control(source), request),
            ask_reason=lambda incident_id, clip: self._ask(incident_id, "reason", clip),
        )
        self.labels = Labels(config.labelled_dir, self.journal, self.clips, keep=config.clips.keep)
        self.days = Days(database, clock, self.journal, self.wearers)
        self._drills: dict[str, tuple[float, str | None]] = {}
        self._reviewed_s = clock.started_s
        self._chores_s = self._save_at_s = float("-inf")
        for incident in self.journal.of("fall", "inactivity"):
            self.messenger.offer_again(incident)

    def on_sound(self, scores: SoundScores) -> None:
        stamp, now_s = scores.stamp, self.clock.now_s
        if stamp.source not in self._listeners:
            return
        crying = max(scores.scores.get("cry", [0])) >= threshold(sensitivity=100)
        shift_s = self.receipts.admit(stamp, now_s, 0 if scores.embeddings is None else HOLD_S, crying=crying)
        if shift_s is None:
            return
        self.health.sources[stamp.source].scored(now_s)
        room, detector = self._listeners[stamp.source]
        above_floor_db = scores.level_dbfs - scores.floor_dbfs
        self._rooms.note_sound(room.id, stamp.at_s + shift_s, above_floor_db)
        if above_floor_db >= HOUSEHOLD_SOUND_DB and not self.context.tv_playing(room, now_s):
            self._inactivity.sign_of_life()
        self.teaching.model_seen(scores.model)
        for found in detector.push(scores, self.choices.of(room.id).sensitivity):
            if found.kind in room.listen_for:
                muted = self.teaching.verdict(room.id, scores.model, found)
                muted = muted or self.context.doubt(room, found, now_s)
                evidence = _evidence(found, stamp, shift_s, found.frame_s - CLIP_LEAD_S, muted)
                (self.falls if found.kind == "fall" else self._cries).heard(evidence, now_s)

    def on_motion(self, scores: WearerScores) -> None:
        stamp, now_s = scores.stamp, self.clock.now_s
        if stamp.source in self.wearers and (shift_s := self.receipts.admit(stamp, now_s)) is not None:
            self.health.sources[stamp.source].scored(now_s)
            for fall in self.wearers[stamp.source].push(scores, shift_s, now_s, self.clock.local):
                self.falls.felt(_evidence(fall, stamp, shift_s, fall.start_s - 2 * CLIP_LEAD_S, ""), now_s)

    def on_probe(self, stage: Stage, probe: Probe) -> None:
        source, now_s = probe.stamp.source, self.clock.now_s
        if (
            source not in self.health.sources
            or (shift_s := self.receipts.shift_s(probe.stamp, now_s)) is None
        ):
            return
        sent_s = probe.stamp.sent_s + shift_s
        self.health.sources[source].take(stage, probe, sent_s)
        asked_s, carer = self._drills.get(source, (float("inf"), None))
        if probe.drill and stage == "scores" and probe.health == "ok" and sent_s > asked_s - 1:
            del self._drills[source]
            if source in self.wearers:
                self.falls.drill(None, source, carer, now_s)
            elif "fall" in self._listeners[source][0].listen_for:
                self.falls.drill(source, None, carer, now_s)
            else:
                self._cries.drill(source, carer, now_s)

    def on_answer(self, answer: Answer) -> None:
        if answer.ticket == self.receipts.ticket:
            (self.teaching.answered if answer.model else self.evidence.judged)(answer)

    def drill(self, source: str, carer: str | None) -> None:
        self._drills[source] = self.clock.now_s, carer
        self._send(self._topics.control(source), Drill())

    def tick(self) -> None:
        """Run the timers. Call it several times a second."""
        now_s = self.clock.now_s
        self.falls.tick(now_s, len(self.messenger.carers("fall")))
        self._cries.tick(now_s)
        if now_s - self._reviewed_s >= 1:
            self._review(now_s)
        if now_s - self._chores_s >= CHORES_EVERY_S:
            self._do_chores(now_s)

    def save(self) -> None:
        if self._database.changed and self.clock.now_s >= self._save_at_s:
            self.clock.note()
            self._database.save()
            self._save_at_s = self.clock.now_s + (SAVE_AGAIN_S if self._database.trouble else 0)

    def _review(self, now_s: float) -> None:
        self.evidence.tick(now_s)
        self.teaching.tick(now_s)
        self.labels.tick()
        self.days.sample(now_s)
        lines = self.health.review(self.context, now_s)
        for source in [
            source for source, (since_s, _) in self._drills.items() if now_s - since_s > DRILL_WAIT_S
        ]:
            del self._drills[source]
            lines.append(f"A drill did not get through. {self.health.explain(source, now_s)}")
        if lines:
            self.messenger.problems(lines)
        if any(resident.lives_alone for resident in self.config.residents):
            self._count_quiet(now_s)
        self._reviewed_s = now_s

    def _count_quiet(self, now_s: float) -> None:
        moved = any(now_s - wearer.moved_s < 30 for wearer in self.wearers.values())
        if moved or self.context.nobody_home(now_s):
            self._inactivity.sign_of_life()
        elif self.health.any_watching(now_s):
            quiet_s = self._inactivity.count(now_s - self._reviewed_s, self.clock.local(now_s).time())
            if quiet_s:
                self.falls.check_in(now_s - quiet_s, now_s)

    def _do_chores(self, now_s: float) -> None:
        self._chores_s = now_s
        self.journal.archive_old()
        self.outbox.expire(now_s)
        self.clips.prune(self.clock.wall_s())
        self.note()

    def note(self) -> None:
        """Have the next save include what changes too often to be written each time."""
        self._inactivity.note()
        self.days.note()
        for wearer in self.wearers.values():
            wearer.note()

    def _ask(self, incident_id: str, about: About, samples: Pcm) -> None:
        question = Question(id=incident_id, ticket=self.receipts.ticket, about=about, data=samples)
        self._send(self._topics.question("frames"), question)


def _evidence(found: Detection, stamp: Stamp, shift_s: float, clip_s: float, muted: str) -> Evidence:
    return Evidence(
        source=stamp.source,
        start_s=float(found.start_s + shift_s),
        end_s=float(found.end_s + shift_s),
        confidence=float(found.confidence),
        above_floor_db=float(found.above_floor_db),
        muted=muted,
        boot=stamp.boot,
        clip_s=float(clip_s),
    )
