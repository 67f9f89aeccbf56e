"""Dividing clips between fitting, choosing a threshold and testing, and playing each share as scenes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich.progress import Progress

from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.envelope import Kind
from homehark_shared.messages.sound import RATE_HZ
from homehark_training.papers.excerpts import deal
from homehark_training.sound.dataset import NOT_SOUND, Clip, find_clips, require
from homehark_training.sound.scenes import EVERYDAY, Part, Scene, scenes

SHARES = 4
"""Two to fit on, one to test on and one to choose the threshold."""
LONGEST_SCENE_S = 300
SPELLINGS = {"fall": ("fall", "falls", "falling"), "cry": ("cry", "cries", "crying")}
"""A folder of `falls` must not be learnt as ordinary sound."""


@dataclass(frozen=True)
class Share:
    clips: list[Clip]
    """Labelled as the kind to find, or `other`."""
    responses: Sequence[Floats] | None
    """The rooms to play them in; None to play them as they were recorded."""
    quarter: int | None = None
    """Which quarter of each ordinary recording, when there are too few to give each share its own."""

    def only(self, label: str) -> "Share":
        return replace(self, clips=[clip for clip in self.clips if clip.label == label])

    def __add__(self, other: "Share") -> "Share":
        return replace(self, clips=self.clips + other.clips)

    def scenes(self, doing: str, seed: int) -> Iterator[Scene]:
        staged = (
            self._as_recorded() if self.responses is None else scenes(self.clips, self.responses, seed=seed)
        )
        played: set[Clip] = set()
        with Progress(transient=True) as progress:
            task = progress.add_task(doing, total=len(self.clips))
            for scene in staged:
                yield scene
                played.update(part.clip for part in scene.parts)
                progress.update(task, completed=len(played))

    def _as_recorded(self) -> Iterator[Scene]:
        for clip in self.clips:
            sound = clip.read()
            if clip.label == "fall":
                parts = [Part(clip, 0, len(sound) / RATE_HZ)]
                onset_s = abs(sound).argmax() / RATE_HZ
                yield Scene(
                    condition="fall as recorded", kind="fall", parts=parts, samples=sound, onset_s=onset_s
                )
                continue
            span = range(len(sound))
            if self.quarter is not None:
                span = span[len(sound) * self.quarter // SHARES : len(sound) * (self.quarter + 1) // SHARES]
            for start in span[:: LONGEST_SCENE_S * RATE_HZ]:
                piece = sound[start : min(start + LONGEST_SCENE_S * RATE_HZ, span.stop)]
                parts = [Part(clip, -start / RATE_HZ, len(piece) / RATE_HZ)]
                yield Scene(condition=EVERYDAY, kind=None, parts=parts, samples=piece)


def clips_for(kind: Kind, data: Path, loose: bool) -> list[Clip]:
    """Whatever is not the kind to find is ordinary. With `loose`, so are files outside any folder."""
    unlabelled = _loose(data) if loose else []
    nested = data.is_dir() and any(path.is_file() for path in data.glob("[!.]*/**/[!.]*"))
    clips = unlabelled + (find_clips(data) if nested or not unlabelled else [])
    return [
        replace(clip, label=kind if clip.label in SPELLINGS[kind] else "other")
        for clip in clips
        if clip.label != "unverified"
    ]


def _loose(data: Path) -> list[Clip]:
    if (data / "clips.csv").exists():
        return []
    return [
        Clip(path=path, label="other", group=path.name)
        for path in (sorted(data.glob("[!.]*")) if data.is_dir() else [data])
        if path.is_file() and path.suffix.lower() not in {*NOT_SOUND, ".tsv"}
    ]


def labelled_shares(clips: Sequence[Clip], kind: Kind, responses: Sequence[Floats], seed: int) -> list[Share]:
    """The shares with the most events come first."""
    require(clips, [kind, "other"], 12)
    shares = [Share(part, responses) for part in deal(clips, SHARES, seed)]
    shares.sort(key=lambda share: -len(share.only(kind).clips))
    if not shares[2].only(kind).clips or not all(share.only("other").clips for share in shares):
        groups = Counter(label for label, _ in {(clip.label, clip.group) for clip in clips})
        raise HomeharkError(
            f"too few groups to fit on some and test on others: needs 3 of {kind} and {SHARES} of other; "
            f"found {groups[kind]} and {groups['other']}"
        )
    return shares


def ordinary_shares(clips: Sequence[Clip], responses: Sequence[Floats] | None, seed: int) -> list[Share]:
    """Any falls go to the third share, which is only tested on."""
    require(clips, ["other"], 1)
    everything = Share(list(clips), responses)
    ordinary = everything.only("other")
    shares = [Share(part, responses) for part in deal(ordinary.clips, SHARES, seed)]
    if not all(share.clips for share in shares):
        shares = [Share(ordinary.clips, None, quarter) for quarter in range(SHARES)]
    shares[2] += everything.only("fall")
    return shares
