"""The life of a fall or a check-in: suspected, alarm, acknowledged, then resolved or a false alarm."""

from collections.abc import Callable

from homehark_notify.incidents.incident import Evidence, Incident, Journal, Stage
from homehark_notify.incidents.rooms import Rooms, order_clip
from homehark_shared.config import alerts

SAME_MOMENT_S = 3.5
"""Covers cameras' differing delays, and a wearable's."""
STRUGGLE_S = 120.0
SLOW_AFTER_ROUNDS = 30
"""Repeats then come a tenth as often: Android stops delivering after 500 pushes in a day."""

ANSWERS: dict[str, tuple[Stage, ...]] = {
    "im_ok": ("suspected", "alarm", "acknowledged"),
    "help": ("suspected",),
    "acknowledge": ("suspected", "alarm"),
    "resolve": ("alarm", "acknowledged"),
    "dismiss": ("suspected", "alarm", "acknowledged"),
}
"""What people can say, and at which stages."""


class Falls:
    def __init__(
        self,
        timers: alerts.Falls,
        journal: Journal,
        rooms: Rooms,
        *,
        is_up: Callable[[str, float], bool],
        call_carers: Callable[[Incident], None],
    ) -> None:
        self._timers = timers
        self._journal = journal
        self._rooms = rooms
        self._is_up = is_up
        self._call_carers = call_carers

    def heard(self, evidence: Evidence, now_s: float) -> None:
        incident = self._same_event(evidence, None) or self._journal.open("fall", evidence.start_s)
        if incident.stage in ("resolved", "false_alarm"):
            return
        self._rooms.claim(incident, evidence)
        self._strengthen(incident, evidence, now_s)

    def felt(self, evidence: Evidence, now_s: float) -> None:
        incident = self._same_event(evidence, evidence.source) or self._journal.open("fall", evidence.start_s)
        if incident.wearer:
            return
        if incident.stage in ("resolved", "false_alarm"):  # People answered for the sound, not for this.
            incident = self._journal.open("fall", evidence.start_s)
        incident.wearer = evidence.source
        incident.room = incident.room or self._rooms.loudest_at(evidence.start_s)
        order_clip(incident, evidence)
        self._strengthen(incident, evidence, now_s)

    def check_in(self, quiet_since_s: float, now_s: float) -> None:
        if not any(incident.is_open for incident in self._journal.of("inactivity")):
            self._ask(self._journal.open("inactivity", quiet_since_s), now_s)

    def drill(self, room: str | None, wearer: str | None, carer: str | None, now_s: float) -> None:
        incident = self._journal.open("fall", now_s)
        incident.room, incident.wearer, incident.drill, incident.only_for = room, wearer, True, carer
        if carer:
            self._alarm(incident, "a drill for one carer", now_s)
        else:
            self._ask(incident, now_s)

    def answer(self, incident: Incident, answer: str, who: str, now_s: float) -> None:
        if answer == "help":
            self._alarm(incident, f"{who} asked for help", now_s)
        elif answer == "acknowledge":
            self._journal.move(incident, "acknowledged", f"{who} is on it", now_s + self._timers.unresolved_s)
        elif answer == "resolve":
            self._journal.move(incident, "resolved", f"{who} resolved it")
        elif answer == "dismiss":
            self.dismiss(incident, f"{who} dismissed it", now_s)
        else:
            stage: Stage = "false_alarm" if incident.stage == "suspected" else "resolved"
            self._journal.move(incident, stage, f'{who} answered "I\'m OK"')

    def dismiss(self, incident: Incident, why: str, now_s: float) -> None:
        """Whoever says that one sound was nothing has said nothing of the thuds after it."""
        was_open = incident.is_open
        self._journal.move(incident, "false_alarm", why)
        for later in reversed(self._journal.of("fall")):
            if was_open and later.part_of == incident.id and later.stage == "muted":
                self._ask(later, now_s)

    def tick(self, now_s: float, carers: int) -> None:
        for incident in self._journal.of("fall", "inactivity"):
            if incident.stage == "gathering":
                if incident.wearer or self._rooms.gathered(incident, "fall", now_s):
                    self._ask(incident, now_s)
            elif incident.due_s is None or now_s < incident.due_s:
                continue
            elif incident.drill and (
                incident.stage == "acknowledged" or incident.only_for or incident.rounds >= max(carers, 1)
            ):
                self._journal.move(incident, "resolved", "the drill is over")
            elif incident.stage == "alarm":
                self._repeat(incident, now_s)
            elif incident.stage == "acknowledged":
                self._alarm(incident, "acknowledged, but not resolved", now_s)
            elif self._walked_on(incident):
                self._journal.move(incident, "false_alarm", "the wearer is up and walking")
            else:
                self._alarm(incident, "no answer", now_s)

    def _same_event(self, evidence: Evidence, wearer: str | None) -> Incident | None:
        """Closed incidents count too: a frame that is sent again must not raise its fall again."""
        near = [
            incident
            for incident in self._journal.of("fall")
            if (
                abs(incident.start_s - evidence.start_s) <= SAME_MOMENT_S
                or (evidence.boot, evidence.clip_s) in incident.marks
            )
            and not incident.drill
            and (wearer is None or incident.wearer in (None, wearer))
        ]
        return min(
            near, key=lambda one: (one.wearer is None, abs(one.start_s - evidence.start_s)), default=None
        )

    def _strengthen(self, incident: Incident, evidence: Evidence, now_s: float) -> None:
        incident.marks = sorted({*incident.marks, (evidence.boot, evidence.clip_s)})
        incident.confidence = max(incident.confidence, evidence.confidence)
        self._journal.save(incident)
        if (
            incident.stage == "muted"
            and not self._excuse(incident)
            and (incident.wearer or not incident.part_of)
        ):
            self._ask(incident, now_s)
        elif incident.stage == "suspected" and incident.due_s is not None:
            incident.due_s = min(incident.due_s, incident.asked_s + self._wait_s(incident))

    def _ask(self, incident: Incident, now_s: float) -> None:
        incident.part_of = None
        if excuse := self._excuse(incident):
            self._journal.move(incident, "muted", excuse)
        elif earlier := self._just_before(incident):
            incident.part_of = earlier.id
            self._journal.note(earlier, "heard another fall in the same room")
            self._journal.move(incident, "muted", f"part of {earlier.id}")
        else:
            incident.asked_s = now_s
            self._journal.move(incident, "suspected", 'asked "Are you OK?"', now_s + self._wait_s(incident))

    @staticmethod
    def _excuse(incident: Incident) -> str:
        return "" if incident.wearer else incident.muted_in.get(incident.room or "", "")

    def _just_before(self, incident: Incident) -> Incident | None:
        """Someone struggling to get up makes more thuds, and they are no new alarm."""
        if incident.wearer or not incident.heard:
            return None
        for other in self._journal.of("fall"):
            # A wearable's suspicion alone can lapse without anyone answering, and would take this with it.
            lasting = other.is_open and (bool(other.heard) or other.stage != "suspected") and not other.drill
            if lasting and other.room == incident.room and abs(incident.start_s - other.start_s) < STRUGGLE_S:
                return other
        return None

    def _wait_s(self, incident: Incident) -> float:
        if incident.drill or (incident.wearer and incident.heard):
            return self._timers.confirmed_wait_s
        return self._timers.wearable_wait_s if incident.wearer else self._timers.sound_wait_s

    def _walked_on(self, incident: Incident) -> bool:
        if incident.wearer is None or incident.heard or incident.drill:
            return False
        return self._is_up(incident.wearer, incident.start_s)

    def _alarm(self, incident: Incident, why: str, now_s: float) -> None:
        self._journal.move(incident, "alarm", why)
        self._repeat(incident, now_s)

    def _repeat(self, incident: Incident, now_s: float) -> None:
        incident.rounds += 1
        incident.due_s = now_s + self._timers.repeat_s * (10 if incident.rounds > SLOW_AFTER_ROUNDS else 1)
        self._call_carers(incident)
        self._journal.save(incident)
