"""The conversation in Qwen Code's transcripts, and its todos."""

from collections.abc import Iterator

from sayso.agents.base import timestamp
from sayso.agents.history import Failure, Item, Message, Reply, ToolCall, todo_list
from sayso.agents.kit.messages import typed_part
from sayso.agents.tools import Tools
from sayso.core.jsonio import Json, table, tables, text

TODO_MARKERS = (b'"todo_write"',)


def read(record: Json, tools: Tools) -> Iterator[Item]:
    kind = text(record, "type")
    at = timestamp(text(record, "timestamp"))
    parts = tables(table(record, "message"), "parts")
    content = "".join(text(part, "text") for part in parts if not part.get("thought"))
    result = table(record, "toolCallResult")
    if kind == "user" and text(record, "provenance") in ("", "real_user"):
        yield Message(text(table(record, "systemPayload"), "displayText") or typed_part(content), at)
    elif kind == "assistant":
        yield Reply(content, at)
        for part in parts:
            yield from _read_call(table(part, "functionCall"), at, tools)
    elif text(result, "status") in ("error", "cancelled"):
        yield Failure(text(result, "callId"))


def _read_call(call: Json, at: float, tools: Tools) -> Iterator[Item]:
    tool = text(call, "name")
    arguments = table(call, "args")
    if tool:
        yield ToolCall(text(call, "id"), tool, tools.summary(tool, arguments), at)
    if tool == "todo_write":
        yield todo_list(tables(arguments, "todos"), "content")
