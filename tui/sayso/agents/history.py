"""What was said in a session, in no agent's words, and how it is read from a transcript."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO, NamedTuple

from sayso.core.events import Event, Facts, Kind
from sayso.core.jsonio import Json, tables, text
from sayso.system import jsonl

_MAX_BYTES_FROM_END = 64 * 1024 * 1024
_MAX_BYTES_FROM_START = 4 * 1024 * 1024
_DONE_STATUSES = ("completed", "done")
_DROPPED_STATUSES = ("cancelled", "deleted")


@dataclass(frozen=True, slots=True)
class Message:
    """What the user wrote."""

    text: str
    at: float = 0.0
    is_queued: bool = False  # it is recorded again once the agent takes it


@dataclass(frozen=True, slots=True)
class Reply:
    """What the model wrote, between calls or at the end of a turn."""

    text: str
    at: float = 0.0
    id: str = ""  # of replies with one id, only the newest counts


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call. Of calls with one id, only the newest counts."""

    id: str
    tool: str
    summary: str
    at: float = 0.0


@dataclass(frozen=True, slots=True)
class Failure:
    """An earlier call ended in an error, or was denied."""

    call_id: str


class Todo(NamedTuple):
    """An item of the agent's list."""

    text: str
    is_active: bool
    is_done: bool


@dataclass(frozen=True, slots=True)
class TodoList:
    """The agent's whole list, which replaces any earlier one."""

    todos: tuple[Todo, ...]


@dataclass(frozen=True, slots=True)
class Cut:
    """What came before this was not read."""


Item = Message | Reply | ToolCall | Failure | TodoList | Cut


@dataclass(frozen=True, slots=True)
class Latest:
    """The newest message and the newest list, where there are any."""

    message: Message | None = None
    todo_list: TodoList | None = None

    def after(self, item: Item) -> "Latest":
        if isinstance(item, Message) and item.text.strip():
            return replace(self, message=item)
        if isinstance(item, TodoList):
            return replace(self, todo_list=item)
        return self

    def over(self, earlier: "Latest") -> "Latest":
        return Latest(self.message or earlier.message, self.todo_list or earlier.todo_list)


class History:
    """One session's conversation. It is kept while the session lasts, and is called from any thread."""

    def backwards(self) -> Iterator[Item]:
        """The items, newest first. The caller stops when it has enough. Raises OSError."""
        raise NotImplementedError

    def latest(self) -> Latest:
        """This is called at every move of the cursor, so it must be quick. Raises OSError."""
        raise NotImplementedError

    def first_message(self) -> str:
        """For a title. It is called at every poll until it gives one."""
        return ""


class TranscriptHistory(History):
    """The conversation in a transcript of JSON lines.

    `read` gives the items of one line, in order. A line with a list has one of `todo_markers`.
    `stored_todos` reads a list that the agent keeps outside the transcript.
    """

    def __init__(
        self,
        path: str,
        read: Callable[[Json], Iterable[Item]],
        todo_markers: tuple[bytes, ...] = (),
        stored_todos: Callable[[], TodoList | None] = lambda: None,
    ) -> None:
        self._path = path
        self._read = read
        self._todo_markers = todo_markers
        self._stored_todos = stored_todos
        self._lock = threading.Lock()
        self._head = jsonl.Tail(path)
        self._first_message = ""
        self._tail = jsonl.Tail(path)
        self._latest = Latest()

    def backwards(self) -> Iterator[Item]:
        with jsonl.open_regular(self._path) as file:
            size = os.fstat(file.fileno()).st_size
            for _, line in jsonl.backwards(file, size, _MAX_BYTES_FROM_END):
                yield from reversed(self._items(line))
        if size > _MAX_BYTES_FROM_END:
            yield Cut()

    def latest(self) -> Latest:
        """Only the first call searches. Later ones read what the file has gained."""
        with self._lock, jsonl.open_regular(self._path) as file:
            size = os.fstat(file.fileno()).st_size
            start = None
            if not self._tail.continues(file) or size - self._tail.offset > _MAX_BYTES_FROM_END:
                start = self._search(file, size)
            for line in self._tail.read(file, start):
                self._latest = self._latest_in(line).over(self._latest)
            latest = self._latest
        return Latest(todo_list=self._stored_todos()).over(latest)

    def first_message(self) -> str:
        if self._first_message or self._head.offset > _MAX_BYTES_FROM_START or not self._head.has_changed():
            return self._first_message
        with contextlib.suppress(OSError), jsonl.open_regular(self._path) as file:
            for line in self._head.read(file, None if self._head.continues(file) else 0):
                if message := self._latest_in(line).message:
                    self._first_message = message.text
                if message or self._head.offset > _MAX_BYTES_FROM_START:
                    break
        return self._first_message

    def _search(self, file: BinaryIO, size: int) -> int:
        """Find the latest afresh. Returns the offset at which the whole lines end."""
        lines = jsonl.backwards(file, size, _MAX_BYTES_FROM_END)
        end, _unfinished = next(lines, (size, b""))
        latest = Latest()
        for _, line in lines:
            if latest.message is None or any(marker in line for marker in self._todo_markers):
                latest = latest.over(self._latest_in(line))
            if latest.message and (latest.todo_list or not self._todo_markers):
                break
        self._latest = latest
        return end

    def _latest_in(self, line: bytes) -> Latest:
        latest = Latest()
        for item in self._items(line):
            latest = latest.after(item)
        return latest

    def _items(self, line: bytes) -> list[Item]:
        record = jsonl.parse(line)
        try:
            return list(self._read(record)) if record else []
        except RecursionError:
            return []


def from_events(found: Iterable[Event | Facts]) -> Iterator[Item]:
    """The replies and calls among what an adapter's `read_record` gives."""
    for event in found:
        if not isinstance(event, Event) or event.subagent:
            continue
        if event.kind in (Kind.REPLIED, Kind.FAILED):
            yield Reply(event.text, event.at)
        elif event.kind is Kind.CALL_MADE:
            yield ToolCall(event.call.id, event.call.tool, event.call.summary, event.at)


def todo_list(rows: Sequence[Json], text_field: str) -> TodoList:
    """The list in rows that have a `status`. Agents agree on its values, but not on the text's field."""
    todos = []
    for row in rows:
        status = text(row, "status")
        if status not in _DROPPED_STATUSES:
            todos.append(Todo(text(row, text_field), status == "in_progress", status in _DONE_STATUSES))
    return TodoList(tuple(todos))


def content_text(message: Json) -> str:
    """The text of a message whose `content` is either a string or a list of blocks."""
    if content := text(message, "content"):
        return content
    blocks = tables(message, "content")
    return "\n\n".join(text(block, "text") for block in blocks if text(block, "type").lower() == "text")
