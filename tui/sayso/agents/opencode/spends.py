"""The tokens in OpenCode's databases, and in the files that its older versions wrote."""

from collections.abc import Iterator
from pathlib import Path

from sayso.agents.kit.token_counts import count, with_total
from sayso.core import jsonio
from sayso.core.jsonio import Json, number, table, text
from sayso.core.usage import Spend, Tokens
from sayso.system import databases, jsonl

# Version 2 has tables of its own beside those of version 1.
_MESSAGE_TABLES = ("message", "session_message")
_SESSION_TABLES = ("session", "session_v2")
# Messages can be huge, so SQLite picks their fields.
_MESSAGES = """
    SELECT id, session_id, time_created,
        json_object('time', json_extract(data, '$.time'), 'tokens', json_extract(data, '$.tokens')) AS usage
    FROM {table} WHERE json_valid(data)"""
_OF_SESSION_AND_SUBAGENTS = """
    AND session_id IN (
        WITH RECURSIVE family(id) AS (
            VALUES (?) UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
        SELECT id FROM family)"""


def of_session(database: Path, session_id: str) -> Iterator[Spend]:
    """The spends of one session and its subagents."""
    for row in _message_rows(database, _OF_SESSION_AND_SUBAGENTS, session_id):
        yield from _from_row(row, folder="")


def of_all(main_database: Path) -> Iterator[Spend]:
    data_folder = main_database.parent
    message_ids = set()
    # Each release channel has a database of its own.
    for database in {main_database, *data_folder.glob("opencode-*.db")}:
        folders = _folders(database)
        for row in _message_rows(database):
            message_ids.add(text(row, "id"))
            yield from _from_row(row, folders.get(text(row, "session_id"), ""))
    for file in data_folder.glob("storage/message/**/*.json"):
        if file.stem not in message_ids:
            message = jsonl.read_object(file) or {}
            yield from _from_message(message, text(table(message, "path"), "cwd"))


def _message_rows(database: Path, condition: str = "", *values: str) -> Iterator[Json]:
    for name in _MESSAGE_TABLES:
        yield from databases.rows(database, _MESSAGES.format(table=name) + condition, *values)


def _folders(database: Path) -> dict[str, str]:
    """By session id."""
    folders = {}
    for name in _SESSION_TABLES:
        for row in databases.rows(database, f"SELECT id, directory FROM {name}"):
            folders[text(row, "id")] = text(row, "directory")
    return folders


def _from_row(row: Json, folder: str) -> Iterator[Spend]:
    message = jsonio.load_object(text(row, "usage")) or {}
    return _from_message(message, folder, stored_at=number(row, "time_created"))


def _from_message(message: Json, folder: str, stored_at: float = 0) -> Iterator[Spend]:
    tokens = _tokens(table(message, "tokens"))
    if tokens.total:
        times = table(message, "time")
        created = number(times, "created") or stored_at
        # A fork copies messages under new ids, but keeps their times.
        spend_id = f"{created}:{number(times, 'completed')}:{tokens.total}"
        yield Spend(spend_id, created / 1000, folder, tokens)


def _tokens(counts: Json) -> Tokens:
    cache = table(counts, "cache")
    tokens = Tokens(
        input=count(counts, "input") + count(cache, "write"),
        cached=count(cache, "read"),
        output=count(counts, "output") + count(counts, "reasoning"),
    )
    return with_total(tokens, count(counts, "total"))
