"""Antigravity's transcript lines, as events. Each line is one step of a conversation."""

import contextlib
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

from sayso.agents.base import timestamp
from sayso.core import jsonio
from sayso.core.events import LONGEST_SUMMARY, Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens
from sayso.system import jsonl

_READ_ONLY = ("view_", "read_", "list_", "find_", "grep_", "search_", "codebase_search", "command_status")
_TELLING = ("CommandLine", "TargetFile", "AbsolutePath", "Path", "Url", "Query", "Pattern", "DirectoryPath")
_LONGEST_LAST_STEPS = 1024 * 1024


def local_path(place: str) -> str:
    """A path, from a path or a file URI. Empty for a workspace on another machine."""
    return (
        unquote(place.removeprefix("file://"))
        if place.startswith("file:///")
        else place * place.startswith("/")
    )


def _step(index: int, tool: str = "", summary: str = "") -> Call:
    name = f"step {index}"
    return Call(name, tool, name, summary[:LONGEST_SUMMARY], read_only=tool.startswith(_READ_ONLY))


def _summary(arguments: Json) -> str:
    value = next(filter(None, (text(arguments, name) for name in (*_TELLING, *arguments))), "")
    # Some builds write each argument as JSON of its own.
    with contextlib.suppress(ValueError):
        return str(jsonio.loads(value)) if value.startswith('"') else value
    return value


def _tokens(record: Json) -> Tokens:
    return Tokens(*(int(number(record, f"{name}_tokens")) for name in ("input", "cache_read", "output")))


def _reply(record: Json) -> str | None:
    """What a step that ends its turn says."""
    ends = text(record, "type") == "PLANNER_RESPONSE" and text(record, "status") in ("DONE", "")
    return text(record, "content") if ends and not record.get("tool_calls") else None


def read(record: Json) -> Iterator[Event | Facts]:
    kind, index = text(record, "type"), int(number(record, "step_index"))
    event = partial(Event, at=timestamp(text(record, "created_at")), source=Source.TRANSCRIPT)
    if not kind:
        return
    # Calls have no ids. Their results are the steps that follow, one each, so a call is known by that step.
    yield event(Kind.CALL_ENDED, call=_step(index))
    if kind == "USER_INPUT":
        yield event(Kind.TURN_STARTED)
    elif kind == "PLANNER_RESPONSE":
        yield Facts(model=text(record, "model") or None, context_used=_tokens(record).total or None)
        calls = tables(record, "tool_calls")
        for result, call in enumerate(calls, index + 1):
            yield event(Kind.CALL_MADE, call=_step(result, text(call, "name"), _summary(table(call, "args"))))
        if (reply := _reply(record)) is not None:
            yield event(Kind.REPLIED, text=reply, question=ends_with_question(reply))
        elif not calls:
            yield event(Kind.THOUGHT)


def last_reply(path: str) -> str:
    last = jsonl.last_record(path, b'"PLANNER_RESPONSE"', b'"USER_INPUT"', budget=_LONGEST_LAST_STEPS)
    return _reply(last or {}) or ""


def read_spend(record: Json) -> Iterator[Spend]:
    tokens, created = _tokens(record), text(record, "created_at")
    if tokens.total:
        # A step has no id, but its copy in a forked conversation has the same place, time and size.
        yield Spend(
            f"{number(record, 'step_index')} {created} {tokens.input}", timestamp(created), "", tokens
        )
