"""Where models live, and the card that describes each."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec

from homehark_shared.errors import HomeharkError

SHIPPED = Path(__file__).parent / "models"


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """`card.json`, beside a model's data files."""

    summary: str
    data: list[str]
    """Each set that it was trained on, with its credit and terms."""
    split: str
    """How the data was divided for the scores."""
    scores: dict[str, Any]
    command: str
    """Rebuilds the model."""
    format: int = 1
    files: dict[str, str] = {}
    """Each data file's SHA-256. A network with rotten weights loads, and scores nonsense."""


def locate(name: str, household: Path | None = None) -> Path:
    """The folder of a model: the household's own if there is one, else the shipped one."""
    if household and (household / name / "card.json").exists():
        return household / name
    return SHIPPED / name


def read_card(folder: Path) -> Card:
    try:
        return msgspec.json.decode((folder / "card.json").read_bytes(), type=Card)
    except (OSError, msgspec.DecodeError) as error:
        raise HomeharkError(f"{folder} is not a usable model: {error}") from error


def write_card(folder: Path, card: Card) -> None:
    """Write the card last: it is what makes the folder count as a model."""
    files = {
        path.name: _digest(path) for path in sorted(folder.iterdir()) if path.suffix in (".npz", ".onnx")
    }
    content = msgspec.json.encode(msgspec.structs.replace(card, files=files))
    (folder / "card.json").write_bytes(msgspec.json.format(content) + b"\n")


def verify(folder: Path) -> None:
    for name, digest in read_card(folder).files.items():
        if _digest(folder / name) != digest:
            raise HomeharkError(f"{folder / name} has changed since it was trained")


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
