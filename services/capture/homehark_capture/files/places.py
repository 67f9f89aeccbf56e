"""Files and folders, on disk or inside a zip."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from homehark_shared.errors import HomeharkError

Place = Path | zipfile.Path
Progress = Callable[[float], None]
"""Hears the share of a recording that has been read, from 0 to 1."""

MAX_DEPTH = 30
MAX_ZIP_ENTRIES = 5000
MAX_ZIP_FOLDERS = 300
MAX_ZIP_BYTES = 50_000_000_000
MAX_ZIP_RATIO = 200
_SMALL_ZIP_BYTES = 50_000_000


@contextmanager
def blamed_on(place: Place) -> Iterator[None]:
    """Whatever goes wrong while reading becomes one line that starts with the file's name."""
    name = str(place).rstrip("/")
    try:
        yield
    except HomeharkError as error:
        raise error if str(error).startswith(name) else type(error)(f"{name}: {error}") from None
    except OSError as error:
        raise HomeharkError(f"{name}: {error.strerror or 'it cannot be read'}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError):
        raise HomeharkError(f"{name}: the zip is damaged or of an unusual kind; unpack it first") from None


def entered(place: Place) -> Place:
    """A zip as the folder that it holds."""
    if not (isinstance(place, Path) and place.suffix.lower() == ".zip" and place.is_file()):
        return place
    archive = zipfile.ZipFile(place)
    entries = archive.infolist()
    allowed = min(MAX_ZIP_BYTES, _SMALL_ZIP_BYTES + MAX_ZIP_RATIO * place.stat().st_size)
    if len(entries) > MAX_ZIP_ENTRIES or sum(entry.file_size for entry in entries) > allowed:
        raise HomeharkError(
            f"the zip holds over {MAX_ZIP_ENTRIES} files or {allowed:,} bytes; unpack it first"
        )
    names = archive.namelist()
    # Older Pythons never finish listing a name that starts with two slashes.
    if any(name.startswith("/") or "//" in name or name.count("/") > MAX_DEPTH for name in names):
        raise NotImplementedError
    if len({folder for name in names for folder in PurePosixPath(name).parents}) > MAX_ZIP_FOLDERS:
        raise HomeharkError(f"the zip holds over {MAX_ZIP_FOLDERS} folders; unpack it first")
    if any(entry.flag_bits & 1 for entry in entries):
        raise HomeharkError("the zip has a password; unpack it first")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise NotImplementedError
    return zipfile.Path(archive)


def inside(folder: Place) -> list[Place]:
    """In order, without what operating systems leave behind."""
    found: list[Place] = [
        one for one in folder.iterdir() if one.name and not one.name.startswith((".", "__MACOSX"))
    ]
    return sorted(found, key=lambda one: one.name)


def opened(place: Place) -> tuple[IO[bytes], int]:
    """The file and its size."""
    size = place.stat().st_size if isinstance(place, Path) else place.root.getinfo(place.at).file_size
    if not size:
        raise HomeharkError("the file is empty")
    return place.open("rb"), size
