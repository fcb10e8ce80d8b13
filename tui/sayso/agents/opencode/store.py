"""OpenCode's database, read-only. It also holds credentials: only sessions, messages and parts are read."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sayso.agents.kit.session_matching import Claims, GuessingFinder, Stored
from sayso.core import jsonio
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens
from sayso.system import databases, jsonl

_UNTITLED = re.compile(r"New session - \d{4}-\d\d-\d\dT\S+")

# Each query gives one JSON object a row. Messages and parts can be huge, so SQLite picks their fields.
_SESSIONS = """
    SELECT json_object('id', id, 'title', title, 'created', time_created, 'updated', time_updated)
    FROM session WHERE directory = ? AND parent_id IS NULL AND time_updated >= ?
    ORDER BY time_updated DESC LIMIT 8"""


def _fields(*names: str) -> str:
    return ", ".join(f"'{name.rpartition('.')[2]}', json_extract(data, '$.{name}')" for name in names)


_MESSAGES = f"""
    SELECT json_object('id', id, {_fields("role", "time", "finish", "error", "modelID", "agent", "tokens")})
    FROM message WHERE session_id = ? AND json_valid(data) ORDER BY time_created DESC, id DESC LIMIT 8"""
_PARTS = f"""
    SELECT json_object('at', time_created, {_fields("type", "text", "tool", "callID")},
        {_fields("state.status", "state.input", "state.time", "state.error")})
    FROM part WHERE message_id = ? AND json_valid(data) ORDER BY id"""
_SPENDS = f"""
    SELECT json_object('folder', directory, {_fields("time", "tokens")})
    FROM message JOIN session ON session.id = session_id
    WHERE json_valid(data) AND json_extract(data, '$.role') = 'assistant'"""
_OF_FAMILY = """
    AND session_id IN (
        WITH RECURSIVE family(id) AS (
            VALUES (?) UNION SELECT session.id FROM session JOIN family ON parent_id = family.id)
        SELECT id FROM family)"""


def _query(path: Path, sql: str, *values: object) -> list[Json]:
    """Each row is one JSON object."""
    rows = databases.query(path, sql, *values)
    return [record for row in rows for data in row.values() if (record := jsonio.load_object(data))]


def title(stored: str) -> str | None:
    return None if _UNTITLED.fullmatch(stored) else stored or None


def spends(path: Path, session_id: str | None) -> Iterator[Spend]:
    try:
        rows = _query(path, _SPENDS) if session_id is None else _query(path, _SPENDS + _OF_FAMILY, session_id)
    except databases.Unreadable:
        return
    for row in rows:
        counts, times = table(row, "tokens"), table(row, "time")
        cache = table(counts, "cache")
        tokens = Tokens(
            int(number(counts, "input") + number(cache, "write")),
            int(number(cache, "read")),
            int(number(counts, "output") + number(counts, "reasoning")),
        )
        if tokens.total:
            # A fork copies messages under new ids, but keeps their times.
            identity = f"{number(times, 'created')}:{number(times, 'completed')}:{tokens.total}"
            yield Spend(identity, number(times, "created") / 1000, text(row, "folder"), tokens)


class OpenCodeFinder(GuessingFinder):
    programs = ("opencode", "opencode.exe")

    def __init__(self, agent: str, claims: Claims, path: Path, call: Callable[..., Call]) -> None:
        super().__init__(agent, claims)
        self._path = path
        self._call = call

    def stamp(self, folder: str) -> object:
        return jsonl.stamp(self._path), jsonl.stamp(databases.log_of(self._path))

    def stored(self, folder: str, since: float) -> list[Stored] | None:
        try:
            return [self._session(row, folder) for row in _query(self._path, _SESSIONS, folder, since * 1000)]
        except databases.Unreadable:
            return None

    def _session(self, row: Json, folder: str) -> Stored:
        facts, events = Facts(cwd=folder, title=title(text(row, "title"))), list[Event]()
        for message in reversed(_query(self._path, _MESSAGES, text(row, "id"))):
            facts.model = text(message, "modelID") or facts.model
            facts.context_used = int(number(table(message, "tokens"), "total")) or facts.context_used
            if text(message, "role") == "user":
                facts.mode = text(message, "agent") or None
                events.append(_event(Kind.TURN_STARTED, number(table(message, "time"), "created")))
            else:
                events += self._answer(message, _query(self._path, _PARTS, text(message, "id")))
        return Stored(
            text(row, "id"), number(row, "created") / 1000, number(row, "updated") / 1000, facts, events
        )

    def _answer(self, message: Json, parts: list[Json]) -> Iterator[Event]:
        times, error = table(message, "time"), table(message, "error")
        yield _event(Kind.THOUGHT, number(times, "created"))
        for part in parts:
            if text(part, "type") == "tool" and (status := text(part, "status")) != "pending":
                call = self._call(text(part, "callID"), text(part, "tool"), table(part, "input"))
                yield _event(Kind.CALL_MADE, number(part, "at"), call=call)
                if status != "running":
                    yield _event(Kind.CALL_ENDED, number(table(part, "time"), "end"), call=call)
                elif call.tool == "question":
                    yield _event(Kind.PROMPT_SHOWN, number(part, "at"), call=call)
        if not number(times, "completed"):
            return
        end = partial(_event, milliseconds=number(times, "completed"))
        if text(error, "name") == "MessageAbortedError":
            yield end(Kind.INTERRUPTED)
        elif error:
            yield end(Kind.FAILED, text=text(table(error, "data"), "message") or text(error, "name"))
        elif text(message, "finish") not in ("", "tool-calls"):
            said = "\n\n".join(text(part, "text") for part in parts if text(part, "type") == "text")
            yield end(Kind.REPLIED, text=said, question=ends_with_question(said))
        elif any(_ends_turn(text(part, "error")) for part in parts):
            yield end(Kind.INTERRUPTED)


def _ends_turn(error: str) -> bool:
    """A rejection ends the turn unless the user gave a reason."""
    return error.startswith(("The user rejected", "The user dismissed")) and "feedback" not in error


def _event(kind: Kind, milliseconds: float, **more: Any) -> Event:
    return Event(kind, milliseconds / 1000, Source.TRANSCRIPT, **more)
