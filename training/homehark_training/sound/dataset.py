"""Labelled recordings: a folder per label, or a manifest."""

import csv
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from homehark_capture.files.sound import read_sound
from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.sound import RATE_HZ

MAX_CLIP_S = 3600
MAX_MANIFEST_MB = 100
NOT_SOUND = {".txt", ".md", ".csv", ".json", ".ini", ".db", ".jpg", ".jpeg", ".png", ".pdf", ".html"}


@dataclass(frozen=True, kw_only=True)
class Clip:
    path: Path
    label: str
    """In lower case: `fall`, `cry`, `other`, `unverified`, or any other name."""
    group: str
    """The baby, place or source. A group is never on both sides of a split."""
    detail: str = ""
    set: str = ""

    def read(self) -> Floats:
        """16 kHz float32 samples in [-1, 1]."""
        chunks, length = [], 0
        for chunk in read_sound(self.path):
            chunks.append(chunk)
            length += len(chunk)
            if length > MAX_CLIP_S * RATE_HZ:
                raise HomeharkError(f"{self.path}: a clip may last {MAX_CLIP_S // 60} minutes; split it")
        if not length:
            raise HomeharkError(f"{self.path}: holds no sound")
        return np.concatenate(chunks) * np.float32(1 / 32768)


def find_clips(data: Path) -> list[Clip]:
    """The clips of a manifest, of a corpus that holds one, or of a folder per label."""
    if not data.exists():
        raise HomeharkError(f"{data}: no such file or folder")
    manifests = [path for path in (data, data / "clips.csv", data / "audio/clips.csv") if path.is_file()]
    clips = _from_manifest(manifests[0]) if manifests else _from_folders(data)
    if not clips:
        raise HomeharkError(
            f"{data}: no clips. Give a folder per label (such as fall/, cry/ and other/), "
            "or a CSV file with the columns path, label and group"
        )
    return clips


def require(clips: Sequence[Clip], labels: Sequence[str], at_least: int) -> None:
    """Stop unless each label has enough clips."""
    counts = Counter(clip.label for clip in clips)
    found = ", ".join(f"{count} {label}" for label, count in sorted(counts.items()))
    for label in labels:
        if counts[label] < at_least:
            raise HomeharkError(f"too few clips: at least {at_least} must be labelled {label}; found {found}")


def split(clips: Sequence[Clip], folds: int, seed: int = 0) -> list[int]:
    """Each clip's fold. Groups stay whole, and each set and label is spread as evenly as they allow."""
    groups: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        groups[clip.group].append(clip)
    filled: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * folds)
    total = [0] * folds
    fold_of = {}
    for name in sorted(groups, key=lambda name: (-len(groups[name]), zlib.crc32(f"{seed}{name}".encode()))):
        counts = filled[min((clip.set, clip.label) for clip in groups[name])]
        fold = fold_of[name] = min(range(folds), key=lambda fold: (counts[fold], total[fold]))
        counts[fold] += len(groups[name])
        total[fold] += len(groups[name])
    return [fold_of[clip.group] for clip in clips]


def _from_folders(data: Path) -> list[Clip]:
    """`LABEL/clip.wav` is a group of its own; `LABEL/NAME/clip.wav` is in group NAME."""
    clips = []
    for path in sorted(data.glob("*/**/*")):
        label, *rest = parts = path.relative_to(data).parts
        hidden = any(part.startswith((".", "__MACOSX")) for part in parts)
        if path.is_file() and not hidden and path.suffix.lower() not in NOT_SOUND:
            group = rest[0] if len(rest) > 1 else "/".join(parts)
            clips.append(Clip(path=path, label=label.strip().lower(), group=group))
    return clips


def _from_manifest(path: Path) -> list[Clip]:
    clips: dict[Path, Clip] = {}
    for line, row in _rows(path):
        if not row.get("path") or not row.get("label"):
            raise HomeharkError(f"{path}, line {line}: a clip needs a path and a label")
        clip = Clip(
            path=path.parent / row["path"].replace("\\", "/"),
            label=row["label"].lower(),
            group=row.get("group") or row["path"],
            detail=row.get("detail", ""),
            set=row.get("set", ""),
        )
        if not clip.path.is_file():
            raise HomeharkError(f"{path}, line {line}: there is no file {clip.path}")
        if clips.setdefault(clip.path, clip) != clip:
            raise HomeharkError(f"{path}, line {line}: {row['path']} is listed twice, differently")
    return list(clips.values())


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The filled rows under the header, with their line numbers."""
    if path.stat().st_size > MAX_MANIFEST_MB << 20:
        raise HomeharkError(f"{path}: a manifest may hold {MAX_MANIFEST_MB} MB")
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
        for above, line in enumerate(lines):
            if {"path", "label"} <= {name.strip("\"' \n") for name in re.split(r"[,;\t|]", line.lower())}:
                reader = csv.reader(
                    lines[above:], delimiter=max(",;\t|", key=line.count), skipinitialspace=True
                )
                names = [name.strip().lower() for name in next(reader)]
                return [
                    (above + reader.line_num, dict(zip(names, map(str.strip, cells), strict=False)))
                    for cells in reader
                    if "".join(cells).strip()
                ]
    except (UnicodeDecodeError, csv.Error) as error:
        raise HomeharkError(f"{path}: a manifest must be CSV in UTF-8 ({error})") from error
    raise HomeharkError(f"{path}: no header with the columns path and label")
