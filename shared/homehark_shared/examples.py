"""A wearer's labelled examples on disk: one JSON Lines file a recording, a header and then a line a step."""

import os
import tempfile
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np

from homehark_shared.arrays import Floats
from homehark_shared.errors import HomeharkError
from homehark_shared.messages.actions import FEATURES_VERSION, UNKNOWN

MAX_LABEL_CHARS = 60
MAX_BYTES = 20_000_000


class Header(msgspec.Struct, frozen=True):
    label: str
    version: int


def clean_label(text: str) -> str:
    """`Brushing teeth` and `brushing_teeth` are one action."""
    label = "_".join(text.casefold().split())
    if not 0 < len(label) <= MAX_LABEL_CHARS or not label.isprintable():
        raise HomeharkError(f"an action's name is 1 to {MAX_LABEL_CHARS} printable characters")
    if label in {UNKNOWN, "unavailable", "none", "stop"}:  # Home Assistant reads the first three as no state.
        raise HomeharkError(f"'{label}' has a meaning of its own; give the action another name")
    return label


def begin_example(folder: Path, label: str, now: datetime) -> Path:
    """A new file that only its owner can read."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    handle, name = tempfile.mkstemp(".jsonl", now.strftime("%Y%m%d-%H%M%S-"), folder)
    with os.fdopen(handle, "wb") as file:
        file.write(msgspec.json.encode(Header(label, FEATURES_VERSION)) + b"\n")
    return Path(name)


def extend_example(path: Path, features: dict[str, Floats]) -> None:
    line = {group: values.astype(float).round(4).tolist() for group, values in features.items()}
    with path.open("ab") as file:
        file.write(msgspec.json.encode(line) + b"\n")


def read_example(path: Path) -> tuple[str, list[dict[str, Floats]]]:
    """The label, and the features of each step."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HomeharkError(f"{path} is larger than {MAX_BYTES:,} bytes, so it is no recorded example")
        first, _, rest = path.read_bytes().partition(b"\n")
        header = msgspec.json.decode(first, type=Header)
        whole_lines = rest.rpartition(b"\n")[0]  # A power cut may have left half of the last one.
        steps = msgspec.json.Decoder(dict[str, list[float]]).decode_lines(whole_lines)
    except (OSError, msgspec.DecodeError) as error:
        raise HomeharkError(f"{path} is not a recorded example: {error}") from error
    if header.version != FEATURES_VERSION:
        raise HomeharkError(f"{path} was recorded by another version of homehark; move it away")
    return clean_label(header.label), [
        {group: np.array(values, np.float32) for group, values in step.items()} for step in steps
    ]
