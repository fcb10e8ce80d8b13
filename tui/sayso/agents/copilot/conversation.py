"""The conversation in Copilot CLI's transcripts, and the todos in the database beside each."""

from collections.abc import Iterator
from pathlib import Path

from sayso.agents.base import timestamp
from sayso.agents.copilot import transcript
from sayso.agents.history import Failure, Item, Message, Reply, TodoList, from_events, todo_list
from sayso.core.jsonio import Json, table, text
from sayso.system import databases

_TODOS = "SELECT title, status FROM todos ORDER BY rowid LIMIT 500"


def read(record: Json) -> Iterator[Item]:
    if text(record, "agentId"):
        return
    kind = text(record, "type")
    data = table(record, "data")
    at = timestamp(text(record, "timestamp"))
    if kind == "user.message":
        # Skills and autopilot write such lines too.
        if text(data, "source") in ("", "user") and not data.get("isAutopilotContinuation"):
            yield Message(text(data, "content"), at)
    elif kind == "assistant.message":
        yield Reply(text(data, "content"), at)
    elif kind == "tool.execution_complete" and data.get("success") is False:
        yield Failure(text(data, "toolCallId"))
    else:
        yield from from_events(transcript.read(record))


def stored_todos(transcript_path: str) -> TodoList:
    database = Path(transcript_path).absolute().parent / "session.db"
    return todo_list(list(databases.rows(database, _TODOS)), "title")
