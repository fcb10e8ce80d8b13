"""Reading SQLite files that other programs write."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from sayso.core.jsonio import Json

_LOCK_TIMEOUT = 1.0
# The byte of a database's header that says whether it uses a write-ahead log, and its value if so.
_WRITE_VERSION_OFFSET = 18
_USES_LOG = b"\2"


class Unreadable(Exception):
    """The file is missing, locked, damaged or of another schema."""


def log_of(path: Path) -> Path:
    """Where the database's write-ahead log is."""
    return path.with_name(f"{path.name}-wal")


def _is_known_closed(path: Path) -> bool:
    """A database that uses a write-ahead log has one for as long as any writer has it open."""
    with path.open("rb") as file:
        file.seek(_WRITE_VERSION_OFFSET)
        return file.read(1) == _USES_LOG and not log_of(path).exists()


def query(path: Path, sql: str, *values: object) -> Iterator[Json]:
    """The rows, by column name. Raises Unreadable."""
    if not path.is_file():
        raise Unreadable
    import sqlite3  # Only here, so that start-up does not pay for it where no agent has a database.

    try:
        # Unless a closed database is opened as immutable, even a reader creates the log's files.
        option = "immutable=1" if _is_known_closed(path) else "mode=ro"
        database = sqlite3.connect(f"{path.as_uri()}?{option}", timeout=_LOCK_TIMEOUT, uri=True)
        with contextlib.closing(database):
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode(errors="replace")
            yield from map(dict, database.execute(sql, values))
    except (sqlite3.Error, UnicodeError, OSError):
        raise Unreadable from None


def rows(path: Path, sql: str, *values: object) -> Iterator[Json]:
    """Like `query`, but an unreadable file counts as an empty one."""
    with contextlib.suppress(Unreadable):
        yield from query(path, sql, *values)
