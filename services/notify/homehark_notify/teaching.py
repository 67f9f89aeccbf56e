"""Templates of sounds that the household has marked "Not a fall" or "Not a cry".

A template keeps its sound, and asks classify for an embedding whenever the model changes.
"""

from collections.abc import Callable

import msgspec
import numpy as np

from homehark_notify.detect import Detection
from homehark_notify.detect.templates import match
from homehark_notify.incidents.incident import Incident, Journal
from homehark_notify.incidents.rooms import CLIP_LEAD_S
from homehark_notify.storage.clips import ClipStore
from homehark_notify.storage.database import Table
from homehark_shared.arrays import Pcm
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import FRAME_S, RATE_HZ, Answer

MAX_PER_ROOM = 100
ASK_AGAIN_S = 3.0


class Template(msgspec.Struct, kw_only=True):
    incident: str
    room: str
    kind: Kind
    pcm: bytes
    """One frame, as little-endian 16-bit samples."""
    model: str = ""
    centre: list[float] = []
    """Empty until classify has answered, and while the current model finds it too like the real thing."""
    radius: float = 0.0


class Teaching:
    def __init__(
        self,
        table: Table[Template],
        journal: Journal,
        clips: ClipStore,
        *,
        ask: Callable[[str, Kind, Pcm], None],
        tell: Callable[[Incident, str, str], None],
    ) -> None:
        self._table = table
        self._journal = journal
        self._clips = clips
        self._ask = ask
        self._tell = tell
        self._model = ""
        self._asked_s: dict[str, float] = {}

    @property
    def templates(self) -> list[Template]:
        return list(self._table)

    def count(self, room: str) -> int:
        return sum(template.room == room for template in self._table)

    def verdict(self, room: str, model: str, detection: Detection) -> str:
        """Why a detection should be muted, if a template of its room matches."""
        templates = {
            template.incident: (np.array(template.centre), template.radius)
            for template in self._table
            if (template.room, template.kind, template.model) == (room, detection.kind, model)
            and template.centre
        }
        matched = match(detection.embedding, templates)
        return f'like {matched}, which was marked "Not a {detection.kind}"' if matched else ""

    def model_seen(self, model: str) -> None:
        self._model = model

    def teach(self, incident: Incident) -> None:
        if incident.wearer or incident.drill:
            self._refuse(incident, "only a sound that was heard alone can become a template")
        elif self.count(incident.room or "") >= MAX_PER_ROOM:
            self._refuse(incident, f"the room already has {MAX_PER_ROOM} templates")
        else:
            incident.taught = True
            self._journal.save(incident)

    def undo(self, incident_id: str | None) -> Incident | None:
        """Remove that incident's template, or the newest."""
        waiting = [incident.id for incident in self._journal.of("fall", "cry") if incident.taught]
        known = [*self._table.rows, *reversed([one for one in waiting if one not in self._table.rows])]
        if not known or (incident_id and incident_id not in known):
            raise HomeharkError("there is no such template to undo")
        incident_id = incident_id or known[-1]
        self._table.delete(incident_id)
        if incident := self._journal.recall(incident_id):
            incident.taught = False
            self._say(incident, "template_removed", "its template was removed")
        return incident

    def tick(self, now_s: float) -> None:
        for incident in self._journal.of("fall", "cry"):
            if incident.taught and incident.id not in self._table.rows:
                self._cut(incident)
        for template in self._table:
            outdated = not template.model or (self._model and template.model != self._model)
            if outdated and now_s - self._asked_s.get(template.incident, 0.0) >= ASK_AGAIN_S:
                self._asked_s[template.incident] = now_s
                self._ask(template.incident, template.kind, np.frombuffer(template.pcm, "<i2"))

    def answered(self, answer: Answer) -> None:
        template = self._table.rows.get(answer.id)
        if template is None or self._asked_s.pop(answer.id, None) is None:
            return
        is_new = not template.model
        template.model = self._model = answer.model
        template.centre = [] if answer.embedding is None else answer.embedding.tolist()
        template.radius = answer.radius
        self._table.put(answer.id, template)
        if is_new and (incident := self._journal.recall(answer.id)):
            if template.centre:
                self._say(incident, "template_added", "sounds like it are now ignored in this room")
            else:
                self._table.delete(answer.id)
                self._refuse(incident, f"it is too like a real {template.kind} to be ignored safely")

    def _cut(self, incident: Incident) -> None:
        clip = self._clips.sound(incident.id)
        if clip is not None and incident.room and incident.kind != "inactivity":
            frame = clip[round(CLIP_LEAD_S * RATE_HZ) :][: round(FRAME_S * RATE_HZ)]
            template = Template(
                incident=incident.id, room=incident.room, kind=incident.kind, pcm=frame.tobytes()
            )
            self._table.put(incident.id, template)
        elif incident.room not in incident.clip_orders:
            self._refuse(incident, "its sound is no longer held")

    def _refuse(self, incident: Incident, why: str) -> None:
        incident.taught = False
        self._say(incident, "template_refused", f"not learnt: {why}")

    def _say(self, incident: Incident, event_type: str, text: str) -> None:
        self._journal.note(incident, text)
        self._tell(incident, event_type, text)
