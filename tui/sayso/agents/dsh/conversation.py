"""The conversation in dsh's logs, and its todos."""

import errno
import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from sayso.agents.dsh import logs, records
from sayso.agents.history import (
    Cut,
    Failure,
    History,
    Item,
    Latest,
    Message,
    Reply,
    ToolCall,
    content_text,
    todo_list,
)
from sayso.core.events import LONGEST_MESSAGE, LONGEST_SUMMARY
from sayso.core.jsonio import Json, number, table, tables, text

_MAX_ITEMS = 1000
_MAX_COMPRESSED_BYTES = 8 * 1024 * 1024
_KEPT_TEXT = LONGEST_MESSAGE + 1  # enough for the hub to see that it is too long


class DshHistory(History):
    """A log can only be read forwards, so its latest items are kept."""

    def __init__(self, root: Path, session_id: str) -> None:
        self._root = root
        self._session_id = session_id
        self._lock = threading.Lock()
        self._log: logs.SessionLog | None = None
        self._items: deque[Item] = deque(maxlen=_MAX_ITEMS)
        self._latest = Latest()

    def backwards(self) -> Iterator[Item]:
        with self._lock:
            self._catch_up()
            return reversed(list(self._items))

    def latest(self) -> Latest:
        with self._lock:
            self._catch_up()
            return self._latest

    def _catch_up(self) -> None:
        self._log = self._log or logs.find(self._root, self._session_id)
        if self._log is None:
            raise FileNotFoundError(errno.ENOENT, "no log")
        if self._log.skip_to_last(_MAX_COMPRESSED_BYTES):
            self._items.clear()
            self._items.append(Cut())
        for record in self._log.new_records():
            for item in _read(record):
                self._items.append(item)
                self._latest = self._latest.after(item)


def _read(record: Json) -> Iterator[Item]:
    data = table(record, "data")
    at = number(record, "time") / 1000
    match text(record, "type"):
        case "user/message" if text(table(data, "source"), "kind") == "user":
            yield Message(content_text(data)[:_KEPT_TEXT], at)
        case "assistant/message" if reply := records.reply_text(record):
            yield Reply(reply[:_KEPT_TEXT], at)
        case "tool/call":
            tool = text(data, "name")
            summary = records.TOOLS.summary(tool, records.tool_input(data) or {})
            yield ToolCall(text(data, "callId"), tool, summary[:LONGEST_SUMMARY], at)
        case "tool/result":
            for result in tables(table(data, "message"), "content"):
                if result.get("isError"):
                    yield Failure(text(result, "toolCallId"))
        case "todo/write":
            yield todo_list(tables(data, "todos"), "content")
