"""Whether a source is heard from end to end, and where the path is broken if not."""

from homehark_shared.messages.envelope import MISSED_S, RESEND_FOR_S, Probe
from homehark_shared.topics import SERVICES, Stage

BACKLOG_S = 30.0


class Liveness:
    def __init__(self) -> None:
        self.probe: Probe | None = None
        """The latest word from capture."""
        self.fault = ""
        """The latest from classify."""
        self._losing = False
        """Whether capture gave up on frames while only probes got through. A scored frame clears it."""
        self._scored_s = float("-inf")
        self._whole_since_s = 0.0
        self._sent_s = dict.fromkeys(SERVICES, float("-inf"))

    def take(self, stage: Stage, probe: Probe, sent_s: float) -> None:
        """`sent_s` is in steady time, so a probe that sat in a queue, or is replayed, proves nothing."""
        if stage == "scores" and sent_s - self._sent_s[stage] >= MISSED_S:
            self._whole_since_s = sent_s
        if stage == "scores" and sent_s >= self._sent_s[stage]:
            self.fault = probe.fault
        self._sent_s[stage] = max(self._sent_s[stage], sent_s)
        known = self.probe and self.probe.stamp
        if known and known.boot == probe.stamp.boot:
            newer = probe.stamp.sent_s >= known.sent_s
            whole = sent_s - self._sent_s["scores"] < MISSED_S and sent_s - self._whole_since_s > RESEND_FOR_S
            in_vain = whole and sent_s - self._scored_s > RESEND_FOR_S
            self._losing |= in_vain and self.probe is not None and probe.dropped > self.probe.dropped
        else:
            newer = sent_s >= max(self._sent_s.values())
        if newer:
            self.probe = probe

    def scored(self, now_s: float) -> None:
        self._losing, self._scored_s = False, now_s

    def current(self, now_s: float) -> Probe | None:
        return self.probe if now_s - max(self._sent_s.values()) < MISSED_S else None

    def working(self, now_s: float) -> bool:
        probe = self.current(now_s)
        return probe is not None and probe.health == "ok" and not self.broken_path(now_s)

    def broken_path(self, now_s: float) -> str:
        if now_s - self._sent_s["scores"] >= MISSED_S:
            silent = next(stage for stage, sent_s in self._sent_s.items() if now_s - sent_s >= MISSED_S)
            return f"the {SERVICES[silent]} service is not answering"
        if (self._losing or self.is_behind) and now_s - self._scored_s >= MISSED_S:
            return "what is captured is not being analysed; see the logs of features and classify"
        return ""

    @property
    def is_behind(self) -> bool:
        """Whether frames wait in capture. Those that matter most may still get through at once."""
        return self.probe is not None and self.probe.backlog_s > BACKLOG_S
