"""Tables that live in memory and are written through to SQLite, so that a full disk stops no alarm."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from homehark_shared.errors import HomeharkError

log = logging.getLogger("homehark.notify")

FILE_NAME = "homehark.db"
SCHEMA_VERSION = 1
TABLES = ("incidents", "outbox", "templates", "settings", "days")
"""Each has a text `key`, a JSON `body`, and `archived`, which is 1 for rows that are only history."""

FACETS = {
    "room": "json_extract(body, '$.room')",
    "wearer": "json_extract(body, '$.wearer')",
    "kind": "json_extract(body, '$.kind')",
    "day": "substr(json_extract(body, '$.started_at'), 1, 10)",
}
"""What the history can be filtered by."""
INDEXES = (("day",), ("room", "kind"), ("wearer",), ("room",), ("kind",))
"""The most selective first."""

_SCHEMA = "".join(
    [
        f"CREATE TABLE {name} (key TEXT PRIMARY KEY, body TEXT NOT NULL, archived INTEGER NOT NULL);"
        f"CREATE INDEX {name}_current ON {name} (key) WHERE archived = 0;"
        for name in TABLES
    ]
    + [
        f"CREATE INDEX by_{'_'.join(facets)} ON incidents ({', '.join(map(FACETS.__getitem__, facets))},key);"
        for facets in INDEXES
    ]
)

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""Our statements are fixed, so an error in one means that the file's schema has changed."""

Row = TypeVar("Row")


class Table(Generic[Row]):
    def __init__(self, name: str, rows: dict[str, Row], fetch: Callable[[str], Row | None]) -> None:
        self.name = name
        self._fetch = fetch
        self.rows = rows
        self.changes: dict[str, tuple[Row, bool] | None] = {}
        """Not yet on disk: a row and whether it is archived, or None to delete it."""

    def __iter__(self) -> Iterator[Row]:
        return iter(list(self.rows.values()))

    def put(self, key: str, row: Row) -> None:
        """Add a row, or note that it was changed in place."""
        self.rows[key] = row
        self.changes[key] = (row, False)

    def recall(self, key: str) -> Row | None:
        """A row, brought back into memory if it was archived."""
        if key not in self.rows and (row := self._fetch(key)) is not None:
            self.put(key, row)
            self.rows = dict(sorted(self.rows.items()))
        return self.rows.get(key)

    def archive(self, key: str) -> None:
        self.changes[key] = (self.rows.pop(key), True)

    def delete(self, key: str) -> None:
        if self.rows.pop(key, None) is not None:
            self.changes[key] = None


class Database:
    def __init__(self, folder: Path) -> None:
        self.trouble = ""
        """Why nothing can be stored just now."""
        self.damage = ""
        """Set for the rest of the run if what was stored could not be loaded."""
        self._path = folder / FILE_NAME
        self._connection: sqlite3.Connection | None = None
        self._tables: list[Table[Any]] = []
        self._stored: dict[str, list[tuple[str, str]]] = {}
        self._is_new = False
        """Whether a damaged file has been set aside, and nothing saved since."""
        self._read()

    def table(self, name: str, row_type: type[Row], *, prefix: str = "") -> Table[Row]:
        """The rows that are not archived. Kinds of row share a table by the `prefix` of their keys."""
        rows = {}
        for key, body in self._stored.get(name, []):
            if key.startswith(prefix):
                try:
                    rows[key] = msgspec.json.decode(body, type=row_type)
                except msgspec.DecodeError as error:
                    self.damage = f"the database holds an unreadable row of {name}, which was skipped"
                    log.error("%s: %r, %s", self.damage, key, error)

        def fetch(key: str) -> Row | None:
            found = self.select(f"SELECT body FROM {name} WHERE key = ?", [key])
            try:
                return msgspec.json.decode(found[0], type=row_type) if found else None
            except msgspec.DecodeError as error:
                raise HomeharkError(f"the database cannot be read: {error}") from error

        self._tables.append(table := Table(name, rows, fetch))
        return table

    def select(self, query: str, values: Sequence[object]) -> list[str]:
        try:
            return [body for (body,) in self._connect().execute(query, values)]
        except (sqlite3.Error, OSError) as error:
            raise HomeharkError(f"the database cannot be read: {error}") from error

    @property
    def changed(self) -> bool:
        return self._is_new or any(table.changes for table in self._tables)

    def save(self) -> None:
        """Write every change in one transaction. On failure they stay pending."""
        try:
            with self._connect() as connection:
                for table in self._tables:
                    rescued = {key: (row, False) for key, row in table.rows.items()} if self._is_new else {}
                    for key, change in (rescued | table.changes).items():
                        if change is None:
                            connection.execute(f"DELETE FROM {table.name} WHERE key = ?", (key,))
                        else:
                            values = (key, msgspec.json.encode(change[0]).decode(), change[1])
                            connection.execute(f"REPLACE INTO {table.name} VALUES (?, ?, ?)", values)
        except (sqlite3.Error, OSError) as error:
            self._note(error)
            return
        self.trouble, self._is_new = "", False
        for table in self._tables:
            table.changes.clear()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _read(self, tries_left: int = 5) -> None:
        """As much as can be read, so that damage to one table costs no other."""
        failure = None
        for name in TABLES:
            rows = self._stored[name] = []
            query = (
                f"SELECT CAST(key AS TEXT), CAST(body AS TEXT) FROM {name} WHERE archived = 0 ORDER BY key"
            )
            try:
                rows.extend(row for row in self._connect().execute(query) if None not in row)
            except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
                failure = error
        if failure:
            self._note(failure)
        if failure and self.trouble and tries_left:
            time.sleep(0.5)
            self._read(tries_left - 1)
        elif failure and self.trouble:
            self.damage = (
                f"the database could not be read at the start ({failure}); restart notify to load it"
            )

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            self._connection = connection = sqlite3.connect(self._path, timeout=0.5)
            connection.text_factory = partial(str, errors="replace")
            connection.execute("PRAGMA secure_delete = ON")  # An undone template is sound from a home.
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise HomeharkError(f"{self._path} was written by a newer homehark; upgrade this one")
            if version == 0:
                connection.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;")
        return self._connection

    def _note(self, error: Exception) -> None:
        self.close()
        self.trouble = f"nothing can be stored ({error}); alarms go on, but would not survive a restart"
        if isinstance(error, UnicodeDecodeError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
            with suppress(OSError):
                self._set_aside(error)
        log.error(self.trouble or self.damage)

    def _set_aside(self, error: Exception) -> None:
        """What is in memory goes into a new file at the next save."""
        count = len(list(self._path.parent.glob(f"{FILE_NAME}.damaged*")))
        aside = self._path.rename(f"{self._path}.damaged{count + 1}")
        self.damage = f"the database was damaged ({error}) and is kept as {aside.name}; check the settings"
        self.trouble, self._is_new = "", True


def read_history(folder: Path, row_type: type[Row], limit: int) -> list[Row]:
    """The newest incidents, read beside a running notify."""
    path = folder / FILE_NAME
    try:
        connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
        rows = connection.execute("SELECT body FROM incidents ORDER BY key DESC LIMIT ?", (limit,)).fetchall()
        connection.close()
    except sqlite3.Error as error:
        raise HomeharkError(f"cannot read {path}: {error}") from error
    return [msgspec.json.decode(body, type=row_type) for (body,) in rows]
