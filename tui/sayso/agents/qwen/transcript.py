"""Reads events, facts and tokens from the lines of Qwen Code's transcripts."""

from collections.abc import Callable, Iterator
from functools import partial

from sayso.agents.base import timestamp
from sayso.agents.kit.token_counts import count, from_prompt, with_total
from sayso.agents.tools import Tools
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens


def read(record: Json, tools: Tools) -> Iterator[Event | Facts]:
    kind = text(record, "type")
    event = partial(Event, at=timestamp(text(record, "timestamp")), source=Source.TRANSCRIPT)
    if kind == "user":
        yield event(Kind.TURN_STARTED)
    elif kind == "assistant":
        yield from _read_assistant(record, event, tools)
    elif kind == "tool_result":
        result = table(record, "toolCallResult")
        yield event(Kind.CALL_ENDED, call=Call(text(result, "callId")))
        if text(result, "status") == "cancelled":
            yield event(Kind.INTERRUPTED)
    else:
        telemetry = table(table(record, "systemPayload"), "uiEvent")
        if _is_failed_turn(telemetry, text(record, "sessionId")):
            yield event(Kind.FAILED, text=text(telemetry, "error_message"))


def _read_assistant(record: Json, event: Callable[..., Event], tools: Tools) -> Iterator[Event | Facts]:
    yield Facts(model=text(record, "model") or None, context_used=_tokens(record).total or None)
    parts = tables(table(record, "message"), "parts")
    function_calls = [part["functionCall"] for part in parts if table(part, "functionCall")]
    for fields in function_calls:
        tool = text(fields, "name")
        call = tools.call(text(fields, "id"), tool, table(fields, "args"), cwd=text(record, "cwd"))
        yield event(Kind.CALL_MADE, call=call)
        if tools.is_dialog(tool):
            yield event(Kind.PROMPT_SHOWN, label="input needed")
    # A line with no parts is not a reply: it holds only a subagent's usage.
    if parts and not function_calls:
        reply = "".join(text(part, "text") for part in parts if not part.get("thought"))
        yield event(Kind.REPLIED, text=reply, question=ends_with_question(reply))


def _is_failed_turn(telemetry: Json, session_id: str) -> bool:
    if text(telemetry, "event.name") != "qwen-code.api_error":
        return False
    # Titles, classifiers and subagents log their errors here too, under other prompt ids.
    return text(telemetry, "prompt_id").startswith(f"{session_id}########")


def _tokens(record: Json) -> Tokens:
    usage = table(record, "usageMetadata")
    prompt = count(usage, "promptTokenCount")
    cached = count(usage, "cachedContentTokenCount")
    reply = count(usage, "candidatesTokenCount")
    total = count(usage, "totalTokenCount")
    apart = Tokens(prompt, cached, reply + count(usage, "thoughtsTokenCount"))
    # Providers differ in whether the prompt includes the cache, and the reply its thoughts. The total shows.
    if 0 < total < apart.total:
        return with_total(from_prompt(prompt, cached, reply), total)
    return with_total(apart, total)


def read_spend(record: Json) -> Iterator[Spend]:
    if text(record, "type") == "assistant":
        at = timestamp(text(record, "timestamp"))
        yield Spend(text(record, "uuid"), at, text(record, "cwd"), _tokens(record))
