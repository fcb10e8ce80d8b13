"""Reads events and facts from the lines of Claude Code's transcripts."""

from collections.abc import Callable, Iterator
from functools import partial

from sayso.agents.base import timestamp
from sayso.agents.history import content_text
from sayso.agents.tools import Tools
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question

# `Event`, with the line's time, source and subagent filled in.
_MakeEvent = Callable[..., Event]

# User lines that start like this are slash commands or shell commands, and start no turn.
_LOCAL_PREFIXES = ("<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>")
_INTERRUPT_PREFIX = "[Request interrupted by user"
_FINAL_STOP_REASONS = ("end_turn", "stop_sequence", "refusal")
_USAGE_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def read(record: Json, tools: Tools) -> Iterator[Event | Facts]:
    kind = text(record, "type")
    declined_call = table(record, "call")
    at = timestamp(text(record, "timestamp") or text(declined_call, "at"))
    event = partial(Event, at=at, source=Source.TRANSCRIPT, subagent=_subagent(record))
    if kind == "assistant":
        yield from _read_assistant(record, event, tools)
    elif kind == "user":
        yield from _read_user(record, event)
    elif kind == "call-started":
        yield event(Kind.CALL_STARTED, call=_call(tools, record, record, id_field="toolUseId"))
    elif kind == "declined-call":
        yield event(Kind.CALL_ENDED, call=_call(tools, record, declined_call))
    elif kind == "permission-mode":
        yield Facts(mode=text(record, "permissionMode") or None)
    elif kind == "system" and text(record, "subtype") == "compact_boundary":
        yield Facts(context_used=int(number(table(record, "compactMetadata"), "postTokens")))


def _subagent(record: Json) -> str:
    if not record.get("isSidechain"):
        return ""
    return text(record, "agentId") or "sidechain"


def _call(tools: Tools, record: Json, fields: Json, id_field: str = "id") -> Call:
    """The call that `fields` describes, made in the record's working folder."""
    tool_input = table(fields, "input")
    return tools.call(text(fields, id_field), text(fields, "name"), tool_input, cwd=text(record, "cwd"))


def _blocks(message: Json, kind: str) -> list[Json]:
    return [block for block in tables(message, "content") if text(block, "type") == kind]


def _read_assistant(record: Json, event: _MakeEvent, tools: Tools) -> Iterator[Event | Facts]:
    message = table(record, "message")
    reply = content_text(message)
    if record.get("isApiErrorMessage"):
        yield event(Kind.FAILED, text=reply or text(record, "error"))
        return
    if text(message, "model") == "<synthetic>":
        return

    context_used = sum(number(table(message, "usage"), name) for name in _USAGE_FIELDS)
    yield Facts(model=text(message, "model") or None, context_used=int(context_used) or None)
    tool_uses = _blocks(message, "tool_use")
    for tool_use in tool_uses:
        yield event(Kind.CALL_MADE, call=_call(tools, record, tool_use))
    if text(message, "stop_reason") in _FINAL_STOP_REASONS:
        yield event(Kind.REPLIED, text=reply, question=ends_with_question(reply))
    elif not tool_uses and not record.get("isAbortedMidStream"):
        yield event(Kind.THOUGHT)


def _read_user(record: Json, event: _MakeEvent) -> Iterator[Event]:
    message = table(record, "message")
    results = _blocks(message, "tool_result")
    for result in results:
        yield event(Kind.CALL_ENDED, call=Call(text(result, "tool_use_id")))

    content = content_text(message).lstrip()
    is_generated = results or record.get("isMeta") or record.get("isCompactSummary")
    if content.startswith(_INTERRUPT_PREFIX):
        yield event(Kind.INTERRUPTED)
    elif not is_generated and not content.startswith(_LOCAL_PREFIXES):
        yield event(Kind.TURN_STARTED)
