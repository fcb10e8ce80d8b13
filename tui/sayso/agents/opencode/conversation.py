"""The conversation in OpenCode's database, and its todos."""

from collections.abc import Callable, Iterator
from pathlib import Path

from sayso.agents.history import Cut, Failure, History, Item, Latest, Message, Reply, ToolCall, todo_list
from sayso.core.events import Call
from sayso.core.jsonio import Json, load_object, number, text
from sayso.system import databases

_MAX_MESSAGES = 400
# Parts can be huge, so SQLite picks their fields. A summary is what a compaction wrote.
_PARTS = f"""
    WITH recent AS (
        SELECT id, time_created, json_extract(data, '$.role') AS role FROM message
        WHERE session_id = ? AND json_valid(data) AND json_extract(data, '$.summary') IS NOT 1
            AND json_extract(data, '$.role') IN ('user', ?)
        ORDER BY time_created DESC, id DESC LIMIT {_MAX_MESSAGES})
    SELECT recent.id AS message, role, part.time_created AS at, json_extract(data, '$.type') AS type,
        json_extract(data, '$.text') AS text, json_extract(data, '$.tool') AS tool, part.id AS id,
        json_extract(data, '$.state.status') AS status, json_extract(data, '$.state.input') AS input
    FROM recent JOIN part ON part.message_id = recent.id
    WHERE json_valid(data) AND json_extract(data, '$.type') IN ('text', 'tool')
        AND json_extract(data, '$.synthetic') IS NOT 1
    ORDER BY recent.time_created DESC, recent.id DESC, part.id DESC"""
_TODOS = "SELECT content, status FROM todo WHERE session_id = ? ORDER BY position LIMIT 500"


class OpenCodeHistory(History):
    """One session's rows."""

    def __init__(self, database: Path, session_id: str, make_call: Callable[..., Call]) -> None:
        self._database = database
        self._session_id = session_id
        self._make_call = make_call

    def backwards(self) -> Iterator[Item]:
        messages = set()
        for part in self._parts(other_role="assistant"):
            messages.add(text(part, "message"))
            yield from self._read(part)
        if len(messages) == _MAX_MESSAGES:
            yield Cut()

    def latest(self) -> Latest:
        items = (item for part in self._parts(other_role="user") for item in self._read(part))
        message = next((item for item in items if isinstance(item, Message)), None)
        todos = list(databases.rows(self._database, _TODOS, self._session_id))
        return Latest(message, todo_list(todos, "content"))

    def _parts(self, other_role: str) -> Iterator[Json]:
        """Those of the user's messages and of this role's, newest first."""
        try:
            yield from databases.query(self._database, _PARTS, self._session_id, other_role)
        except databases.Unreadable:
            raise OSError("the database is missing, locked or of another version") from None

    def _read(self, part: Json) -> Iterator[Item]:
        at = number(part, "at") / 1000
        if text(part, "type") == "tool":
            tool_input = load_object(text(part, "input")) or {}
            call = self._make_call(text(part, "id"), text(part, "tool"), tool_input)
            if text(part, "status") == "error":
                yield Failure(call.id)
            yield ToolCall(call.id, call.tool, call.summary, at)
        elif text(part, "role") == "user":
            yield Message(text(part, "text"), at)
        else:
            yield Reply(text(part, "text"), at)
