"""The conversation in Pi's transcripts. Pi keeps no todos."""

from collections.abc import Iterator

from sayso.agents.base import timestamp
from sayso.agents.history import Failure, Item, Message, Reply, ToolCall, content_text
from sayso.agents.tools import Tools
from sayso.core.jsonio import Json, table, tables, text


def read(record: Json, tools: Tools) -> Iterator[Item]:
    message = table(record, "message")
    role = text(message, "role")
    at = timestamp(text(record, "timestamp"))
    if role == "user":
        yield Message(content_text(message), at)
    elif role == "assistant":
        yield Reply(content_text(message), at)
        for block in tables(message, "content"):
            if text(block, "type") == "toolCall":
                tool = text(block, "name")
                yield ToolCall(text(block, "id"), tool, tools.summary(tool, table(block, "arguments")), at)
    elif role == "toolResult" and message.get("isError"):
        yield Failure(text(message, "toolCallId"))
