"""Labelled motion recordings: `recordings.csv`, `segments.csv` and a Parquet file for each set."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.parquet as pq

from homehark_shared.errors import HomeharkError
from homehark_shared.messages.motion import Samples


class Segment(NamedTuple):
    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """One sensor's signal. Sensors that were worn together share a `name`."""

    set: str
    name: str
    subject: str
    sensor: str
    label: str
    """`fall`, one activity, or `mixed` for several activities and no fall."""
    detail: str
    """The set's own code for the activity."""
    samples: Samples
    """With time stamps as recorded: pass them through a `MotionStream`."""
    segments: tuple[Segment, ...]


def sets(corpus: Path) -> list[str]:
    """The names of a corpus's sets."""
    try:
        return list(dict.fromkeys(row["set"] for row in _rows(_motion(corpus) / "recordings.csv")))
    except (OSError, KeyError, ValueError) as error:
        raise HomeharkError(f"{corpus} is not a motion corpus: {error}") from error


def load(corpus: Path, set_name: str) -> list[Recording]:
    """Every recording of one set, from a corpus folder or its `motion` folder."""
    folder = _motion(corpus)
    try:
        return _load(folder, set_name)
    except (OSError, KeyError, ValueError) as error:
        raise HomeharkError(f"{folder} does not hold the motion set {set_name}: {error}") from error


def _motion(corpus: Path) -> Path:
    return corpus / "motion" if (corpus / "motion").is_dir() else corpus


def _load(folder: Path, set_name: str) -> list[Recording]:
    about = {row["recording"]: row for row in _rows(folder / "recordings.csv", set_name)}
    segments = defaultdict(list)
    for row in _rows(folder / "segments.csv", set_name):
        segments[row["recording"]].append(Segment(float(row["start_s"]), float(row["end_s"]), row["label"]))
    table = pq.read_table(folder / f"{set_name}.parquet", read_dictionary=["recording", "sensor"])
    names, sensors = (table[column].combine_chunks() for column in ("recording", "sensor"))
    keys = names.indices.to_numpy() * len(sensors.dictionary) + sensors.indices.to_numpy()
    order = np.argsort(keys, kind="stable")
    time_s = table["t_ms"].to_numpy() / 1000
    acc, gyro, mag = (
        np.stack([table[kind + axis].to_numpy() for axis in "xyz"], axis=1).astype(np.float32) / 100
        if kind + "x" in table.column_names
        else None
        for kind in "agm"
    )
    if acc is None:
        raise KeyError("ax")
    recordings = []
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        name = names[rows[0]].as_py()
        samples = Samples(
            time_s=time_s[rows],
            acc=acc[rows],
            gyro=None if gyro is None else gyro[rows],
            mag=None if mag is None else mag[rows],
        )
        recordings.append(
            Recording(
                set=set_name,
                name=name,
                subject=about[name]["subject"],
                sensor=sensors[rows[0]].as_py(),
                label=about[name]["label"],
                detail=about[name]["detail"],
                samples=samples,
                segments=tuple(segments[name]),
            )
        )
    return recordings


def _rows(path: Path, set_name: str | None = None) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file)
        if "set" not in (reader.fieldnames or ()):
            raise ValueError(
                f"the first line of {path.name} must name its columns, with commas, and `set` among them"
            )
        return [row for row in reader if set_name in (None, row["set"])]
