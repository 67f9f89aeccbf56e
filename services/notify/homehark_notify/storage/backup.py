"""A household's data as one zip, and back."""

import fcntl
import os
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from homehark_notify.storage.database import FILE_NAME, Database
from homehark_shared.errors import HomeharkError

KEPT = ("key", FILE_NAME, "clips", "examples", "labelled", "models", "training")
MAX_BYTES = 50 * 10**9


@contextmanager
def in_sole_use(folder: Path) -> Iterator[None]:
    """Two writers would each undo the other's changes, and alarm twice."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise HomeharkError(f"cannot use {folder}: {error.strerror}") from error
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HomeharkError(f"a running homehark is using {folder}; stop it first") from None
        yield
    finally:
        os.close(handle)


def back_up(folder: Path, target: Path) -> int:
    """Safe beside a running notify. Returns how many files it holds."""
    if not (folder / FILE_NAME).exists():
        raise HomeharkError(f"{folder} holds no household's data yet")
    if target.exists():
        raise HomeharkError(f"{target} exists already")
    try:
        with TemporaryDirectory(dir=target.parent) as scratch:
            snapshot, partial = Path(scratch, FILE_NAME), Path(scratch, "backup.zip")
            with (
                closing(sqlite3.connect(folder / FILE_NAME)) as live,
                closing(sqlite3.connect(snapshot)) as copy,
            ):
                live.backup(copy)
            partial.touch(mode=0o600)
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                for name in KEPT:
                    for path in sorted([folder / name, *(folder / name).rglob("*")]):
                        if path.is_file():
                            archive.write(snapshot if name == FILE_NAME else path, path.relative_to(folder))
                count = len(archive.infolist())
            partial.rename(target)
    except (OSError, sqlite3.Error) as error:
        raise HomeharkError(f"cannot write {target}: {error}") from error
    return count


def restore(source: Path, folder: Path) -> Path | None:
    """Nothing changes unless the whole backup is sound. Returns where the data that it replaced now is."""
    with in_sole_use(folder), TemporaryDirectory(dir=folder) as scratch:
        unpacked = Path(scratch)
        _unpack(source, unpacked)
        with closing(Database(unpacked)) as database:
            if database.damage:
                raise HomeharkError(f"the database in {source} is damaged")
        # A backup of a household whose key is in its environment must not take away the one that is here.
        present = [
            name
            for name in KEPT
            if (folder / name).exists() and (name != "key" or (unpacked / name).exists())
        ]
        aside = Path(mkdtemp(prefix="replaced-", dir=folder)) if present else None
        for name in [*present, f"{FILE_NAME}-journal"]:
            if aside and (folder / name).exists():
                (folder / name).rename(aside / name)
        for name in KEPT:
            if (unpacked / name).exists():
                (unpacked / name).rename(folder / name)
        return aside


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            if FILE_NAME not in archive.namelist():
                raise HomeharkError(f"{source} is not a homehark backup")
            if sum(member.file_size for member in archive.infolist()) > min(
                MAX_BYTES, shutil.disk_usage(folder).free
            ):
                raise HomeharkError(f"{source} does not fit on this disk, or unpacks to more than 50 GB")
            archive.extractall(folder)
    except (OSError, zipfile.BadZipFile, zlib.error) as error:
        raise HomeharkError(f"cannot read {source}: {error}") from error
    for path in folder.rglob("*"):
        path.chmod(0o700 if path.is_dir() else 0o600)
