"""Tables that live in memory and are written through to SQLite, so that a full disk stops no alarm."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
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
        self._stored = self._read()

    def table(self, name: str, row_type: type[Row], *, prefix: str = "") -> Table[Row]:
        """The rows that are not archived. Kinds of row share a table by the `prefix` of their keys."""
        rows = {}
        for key, body in self._stored.get(name, []):
            if key.startswith(prefix):
                try:
                    rows[key] = msgspec.json.decode(body, type=row_type)
                except msgspec.DecodeError as error:
                    log.error("skipped the unreadable row %r of %s: %s", key, name, error)

        def fetch(key: str) -> Row | None:
            found = self.select(f"SELECT body FROM {name} WHERE key = ?", [key])
            return msgspec.json.decode(found[0], type=row_type) if found else None

        self._tables.append(table := Table(name, rows, fetch))
        return table

    def select(self, query: str, values: Sequence[object]) -> list[str]:
        try:
            return [body for (body,) in self._connect().execute(query, values)]
        except (sqlite3.Error, OSError) as error:
            raise HomeharkError(f"the database cannot be read: {error}") from error

    @property
    def changed(self) -> bool:
        return any(table.changes for table in self._tables)

    def save(self) -> None:
        """Write every change in one transaction. On failure they stay pending."""
        try:
            with self._connect() as connection:
                for table in self._tables:
                    for key, change in table.changes.items():
                        if change is None:
                            connection.execute(f"DELETE FROM {table.name} WHERE key = ?", (key,))
                        else:
                            values = (key, msgspec.json.encode(change[0]).decode(), change[1])
                            connection.execute(f"REPLACE INTO {table.name} VALUES (?, ?, ?)", values)
        except (sqlite3.Error, OSError) as error:
            self._note(error)
            return
        self.trouble = ""
        for table in self._tables:
            table.changes.clear()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _read(self, tries_left: int = 5) -> dict[str, list[tuple[str, str]]]:
        try:
            query = "SELECT key, body FROM {} WHERE archived = 0 ORDER BY key"
            return {name: self._connect().execute(query.format(name)).fetchall() for name in TABLES}
        except (sqlite3.OperationalError, OSError) as error:
            self._note(error)
            if tries_left:
                time.sleep(0.5)
                return self._read(tries_left - 1)
            self.damage = f"the database could not be read at the start ({error}); restart notify to load it"
        except sqlite3.DatabaseError as error:
            self.close()
            count = len(list(self._path.parent.glob(f"{FILE_NAME}.damaged*")))
            aside = self._path.rename(f"{self._path}.damaged{count + 1}")
            self.damage = (
                f"the database was damaged ({error}) and is kept as {aside.name}; settings were reset"
            )
            log.error(self.damage)
        return {}

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            self._connection = connection = sqlite3.connect(self._path, timeout=0.5)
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
        log.error(self.trouble)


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
