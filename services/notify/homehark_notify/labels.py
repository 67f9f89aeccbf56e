"""Keeps the clips that a user has labelled, a folder for each label, as `homehark train` reads them."""

import logging
from pathlib import Path
from typing import Literal, cast, get_args

from homehark_notify.incidents.incident import Incident, Journal
from homehark_notify.storage.clips import ClipStore, as_wav
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.sound import Reason
from homehark_shared.private import write_private

log = logging.getLogger("homehark.notify")


class Labels:
    def __init__(self, folder: Path, journal: Journal, clips: ClipStore, *, keep: bool) -> None:
        self._keep = keep
        self._folder = folder
        self._journal = journal
        self._clips = clips
        self._unfiled: dict[str, Incident] = {}

    def judge(self, incident: Incident, label: Literal["", "confirmed", "rejected"], note: str = "") -> None:
        incident.label = label
        if label != "confirmed":
            incident.true_reason = "unknown"
        self._changed(incident, note)

    def explain(self, incident: Incident, reason: str, who: str) -> None:
        if reason not in get_args(Reason):
            raise HomeharkError(f"expected a reason: {', '.join(get_args(Reason))}")
        if incident.label == "rejected":
            raise HomeharkError('it is marked "Not a cry"; confirm it first')
        incident.true_reason, incident.label = cast(Reason, reason), "confirmed"
        self._changed(incident, f"{who} gave the reason: {reason}")

    def tick(self) -> None:
        """A label can come before its clip has."""
        for incident in [one for one in self._unfiled.values() if one.room not in one.clip_orders]:
            del self._unfiled[incident.id]
            try:
                self._file(incident)
            except OSError as error:
                log.error("cannot file the clip of %s: %s", incident.id, error)

    def _changed(self, incident: Incident, note: str) -> None:
        if note:
            self._journal.note(incident, note)
        self._journal.save(incident)
        self._unfiled[incident.id] = incident
        self.tick()

    def _file(self, incident: Incident) -> None:
        # A day is a group, so that no model is scored on a day that it learnt from.
        name = Path(f"{incident.started_at:%F}") / f"{incident.id}.wav"
        filed = list(self._folder.glob(f"*/*/{name}"))
        clip = self._clips.sound(incident.id)
        content = as_wav(clip.tobytes()) if clip is not None else filed[0].read_bytes() if filed else None
        wanted = []
        if incident.label:
            wanted.append(
                self._folder / "sounds" / (incident.kind if incident.label == "confirmed" else "other") / name
            )
        if incident.true_reason != "unknown":
            wanted.append(self._folder / "reasons" / incident.true_reason / name)
        if content and self._keep:
            for path in wanted:
                write_private(path, content, overwrite=True)
        for path in set(filed) - set(wanted):
            path.unlink()
