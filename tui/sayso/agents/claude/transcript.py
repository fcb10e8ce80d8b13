"""Claude Code's transcript lines, as events."""

from collections.abc import Callable, Iterator
from functools import partial

from sayso.agents.base import timestamp
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens

MakeCall = Callable[..., Call]
MakeEvent = Callable[..., Event]

# User lines that start no turn of the model's.
_LOCAL = ("<command-name>", "<command-message>", "<local-command-", "<bash-input>", "<bash-stdout>")
_CONTEXT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_FINAL = ("end_turn", "stop_sequence", "refusal")


def read(record: Json, call: MakeCall) -> Iterator[Event | Facts]:
    kind, declined = text(record, "type"), table(record, "call")
    at = timestamp(text(record, "timestamp") or text(declined, "at"))
    subagent = (text(record, "agentId") or "sidechain") if record.get("isSidechain") else ""
    event = partial(Event, at=at, source=Source.TRANSCRIPT, subagent=subagent)
    call = partial(call, cwd=text(record, "cwd"))
    if kind == "assistant":
        yield from _assistant(record, event, call)
    elif kind == "user":
        yield from _user(record, event)
    elif kind == "call-started":
        started = call(text(record, "toolUseId"), text(record, "name"), table(record, "input"))
        yield event(Kind.CALL_STARTED, call=started)
    elif kind == "declined-call":
        yield event(
            Kind.CALL_ENDED, call=call(text(declined, "id"), text(declined, "name"), table(declined, "input"))
        )
    elif kind == "permission-mode":
        yield Facts(mode=text(record, "permissionMode") or None)
    elif kind == "system" and text(record, "subtype") == "compact_boundary":
        yield Facts(context_used=int(number(table(record, "compactMetadata"), "postTokens")))


def _said(message: Json) -> str:
    return text(message, "content") or "\n\n".join(
        text(block, "text") for block in tables(message, "content") if text(block, "type") == "text"
    )


def _assistant(record: Json, event: MakeEvent, call: MakeCall) -> Iterator[Event | Facts]:
    message = table(record, "message")
    said = _said(message)
    if record.get("isApiErrorMessage"):
        yield event(Kind.FAILED, text=said or text(record, "error"))
        return
    if text(message, "model") == "<synthetic>":
        return
    used = sum(number(table(message, "usage"), name) for name in _CONTEXT)
    yield Facts(model=text(message, "model") or None, context_used=int(used) or None)
    uses = [block for block in tables(message, "content") if text(block, "type") == "tool_use"]
    for use in uses:
        yield event(Kind.CALL_MADE, call=call(text(use, "id"), text(use, "name"), table(use, "input")))
    if text(message, "stop_reason") in _FINAL:
        yield event(Kind.REPLIED, text=said, question=ends_with_question(said))
    elif not uses and not record.get("isAbortedMidStream"):
        yield event(Kind.THOUGHT)


def _user(record: Json, event: MakeEvent) -> Iterator[Event]:
    message = table(record, "message")
    results = [block for block in tables(message, "content") if text(block, "type") == "tool_result"]
    for result in results:
        yield event(Kind.CALL_ENDED, call=Call(text(result, "tool_use_id")))
    said = _said(message).lstrip()
    if said.startswith("[Request interrupted by user"):
        yield event(Kind.INTERRUPTED)
    elif not (results or record.get("isMeta") or record.get("isCompactSummary") or said.startswith(_LOCAL)):
        yield event(Kind.TURN_STARTED)


def read_spend(record: Json) -> Iterator[Spend]:
    message = table(record, "message")
    if text(record, "type") == "assistant" and (usage := table(message, "usage")):
        fresh, written, cached, output = (int(number(usage, name)) for name in _CONTEXT)
        at, folder = timestamp(text(record, "timestamp")), text(record, "cwd")
        yield Spend(
            text(message, "id") or text(record, "uuid"), at, folder, Tokens(fresh + written, cached, output)
        )
