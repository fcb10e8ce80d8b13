"""Qwen Code's transcript lines, as events."""

from collections.abc import Iterator
from functools import partial

from sayso.agents.base import timestamp
from sayso.agents.tools import Tools
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens


def read(record: Json, tools: Tools) -> Iterator[Event | Facts]:
    kind, parts = text(record, "type"), tables(table(record, "message"), "parts")
    event = partial(Event, at=timestamp(text(record, "timestamp")), source=Source.TRANSCRIPT)
    telemetry = table(table(record, "systemPayload"), "uiEvent")
    if kind == "user":
        yield event(Kind.TURN_STARTED)
    elif kind == "assistant":
        yield Facts(model=text(record, "model") or None, context_used=_tokens(record).total or None)
        calls = [call for part in parts if (call := table(part, "functionCall"))]
        for call in calls:
            made = tools.call(text(call, "id"), text(call, "name"), table(call, "args"), text(record, "cwd"))
            yield event(Kind.CALL_MADE, call=made)
            if tools.is_dialog(made.tool):
                yield event(Kind.PROMPT_SHOWN, label="input needed")
        # A subagent's usage can have a line of its own, with no parts.
        if parts and not calls:
            said = "".join(text(part, "text") for part in parts if not part.get("thought"))
            yield event(Kind.REPLIED, text=said, question=ends_with_question(said))
    elif kind == "tool_result":
        result = table(record, "toolCallResult")
        yield event(Kind.CALL_ENDED, call=Call(text(result, "callId")))
        if text(result, "status") == "cancelled":
            yield event(Kind.INTERRUPTED)
    elif text(telemetry, "event.name") == "qwen-code.api_error" and _is_of_a_turn(telemetry, record):
        yield event(Kind.FAILED, text=text(telemetry, "error_message"))


def _is_of_a_turn(telemetry: Json, record: Json) -> bool:
    """Titles, classifiers and subagents log their errors here too."""
    return text(telemetry, "prompt_id").startswith(f"{text(record, 'sessionId')}########")


def _tokens(record: Json) -> Tokens:
    usage = table(record, "usageMetadata")
    given, total = int(number(usage, "promptTokenCount")), int(number(usage, "totalTokenCount"))
    cached = min(given, int(number(usage, "cachedContentTokenCount")))
    # Providers differ in whether the reply's count includes its thoughts. The total always does.
    return Tokens(given - cached, cached, max(total - given, int(number(usage, "candidatesTokenCount"))))


def read_spend(record: Json) -> Iterator[Spend]:
    if text(record, "type") == "assistant":
        at = timestamp(text(record, "timestamp"))
        yield Spend(text(record, "uuid"), at, text(record, "cwd"), _tokens(record))
