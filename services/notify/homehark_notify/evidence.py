"""Fetches each incident's clip from capture's memory, and has a cry's reason judged from it once."""

from collections.abc import Callable

from homehark_notify.incidents.incident import Incident, Journal
from homehark_notify.incidents.rooms import CLIP_S
from homehark_notify.storage.clips import ClipStore
from homehark_shared.arrays import Pcm
from homehark_shared.messages.envelope import MEMORY_S, ClipRequest
from homehark_shared.messages.motion import MotionClip
from homehark_shared.messages.sound import Answer, Clip

ASK_AGAIN_S = 3.0


class EvidenceCollector:
    def __init__(
        self,
        journal: Journal,
        clips: ClipStore,
        *,
        request: Callable[[str, ClipRequest], None],
        ask_reason: Callable[[str, Pcm], None],
    ) -> None:
        self._journal = journal
        self._clips = clips
        self._request = request
        self._ask_reason = ask_reason
        self._asked_s = 0.0
        self._unjudged: set[str] = set()

    def tick(self, now_s: float) -> None:
        if now_s - self._asked_s < ASK_AGAIN_S:
            return
        for incident in self._journal.of("fall", "cry"):
            for source, order in list(incident.clip_orders.items()):
                if now_s - order.ready_s > MEMORY_S - CLIP_S:
                    self._close(incident, source, [])
                elif now_s >= order.ready_s and incident.stage != "gathering":
                    self._asked_s = now_s
                    end_s = order.start_s + CLIP_S
                    self._request(
                        source,
                        ClipRequest(id=incident.id, boot=order.boot, start_s=order.start_s, end_s=end_s),
                    )
            if incident.id in self._unjudged:
                clip = self._clips.sound(incident.id)
                if clip is None or now_s - incident.end_s > MEMORY_S:
                    self._unjudged.remove(incident.id)
                else:
                    self._asked_s = now_s
                    self._ask_reason(incident.id, clip)

    def wanted_from_s(self) -> dict[tuple[str, int], float]:
        """By source and boot, where the earliest clip starts that is still to be fetched."""
        orders = [one for incident in self._journal.of("fall", "cry") for one in incident.clip_orders.items()]
        orders.sort(key=lambda one: -one[1].start_s)
        return {(source, order.boot): order.start_s for source, order in orders}

    def received(self, source: str, clip: Clip | MotionClip) -> None:
        incident = self._journal.recall(clip.id)
        if incident is None or source not in incident.clip_orders:
            return
        if isinstance(clip, MotionClip):
            self._close(incident, source, self._clips.add_motion(incident.id, clip))
        elif not clip.samples.any():  # Listening was switched off, and capture forgot what it had heard.
            self._close(incident, source, [])
        else:
            self._close(incident, source, self._clips.add_sound(incident.id, clip.samples))
            if incident.kind == "cry" and incident.stage != "muted":
                self._unjudged.add(incident.id)
                self._ask_reason(incident.id, clip.samples)

    def judged(self, answer: Answer) -> None:
        if answer.id in self._unjudged and (incident := self._journal.recall(answer.id)):
            self._unjudged.remove(answer.id)
            incident.reason = answer.reason
            self._journal.save(incident)

    def _close(self, incident: Incident, source: str, files: list[str]) -> None:
        del incident.clip_orders[source]
        incident.clips = sorted({*incident.clips, *files})
        self._journal.save(incident)
