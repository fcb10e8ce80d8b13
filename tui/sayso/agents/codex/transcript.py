"""Codex's rollout lines, as events and as tokens."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from sayso.agents.base import timestamp
from sayso.core import jsonio
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, load_object, number, table, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Limit, Spend, Tokens
from sayso.system import jsonl

MakeCall = Callable[[str, str, Json], Call]
MakeEvent = Callable[..., Event]

PATCH = "apply_patch"
SHELL = "Bash"
UNATTENDED_MODES = ("auto review", "never")
_SHELL_TOOLS = ("exec_command", "shell_command", "shell")
_ESCALATED = "require_escalated"
_SCRIPTED_COMMAND = re.compile(r'\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")')
_TURN_EDGES = (b'"task_started"', b'"task_complete"', b'"turn_aborted"')


def header(path: str) -> Json:
    record = jsonl.first_record(path) or {}
    return table(record, "payload") if text(record, "type") == "session_meta" else {}


def asks_a_person(path: str, turn_id: str) -> bool:
    """Whether a request in this turn would reach a person. The hook's payload does not say."""
    if header(path).get("source") == "exec":
        return False
    context = table(jsonl.last_record(path, b'"turn_context"') or {}, "payload")
    return text(context, "turn_id") != turn_id or text(context, "approvals_reviewer") in ("", "user")


def is_in_turn(path: str) -> bool:
    return text(table(jsonl.last_record(path, *_TURN_EDGES) or {}, "payload"), "type") == "task_started"


def patch_of(path: str, call_id: str) -> str:
    """The patch of a call that has no result yet. Empty for one that a script made."""
    payload = table(
        jsonl.last_record(path, jsonio.dumps(call_id), budget=jsonl.LONGEST_LINE) or {}, "payload"
    )
    return text(payload, "input") if (payload.get("call_id"), payload.get("name")) == (call_id, PATCH) else ""


def read(record: Json, call: MakeCall) -> Iterator[Event | Facts]:
    kind, payload = text(record, "type"), table(record, "payload")
    event = partial(Event, at=timestamp(text(record, "timestamp")), source=Source.TRANSCRIPT)
    if kind == "turn_context":
        reviewed = text(payload, "approvals_reviewer") not in ("", "user")
        mode = "auto review" if reviewed else text(payload, "approval_policy")
        yield Facts(cwd=text(payload, "cwd") or None, model=text(payload, "model") or None, mode=mode or None)
    elif kind == "event_msg":
        yield from _message(payload, event, call)
    elif kind == "response_item":
        yield from _item(payload, event, call)


def _message(payload: Json, event: MakeEvent, call: MakeCall) -> Iterator[Event | Facts]:
    kind, item = text(payload, "type"), table(payload, "item")
    if kind == "task_started":
        yield Facts(context_window=int(number(payload, "model_context_window")) or None)
        yield event(Kind.TURN_STARTED)
    elif kind == "task_complete":
        reply, error = text(payload, "last_agent_message"), table(payload, "error")
        if error:
            yield event(Kind.FAILED, text=text(error, "message") or text(error, "codex_error_info"))
        elif reply:
            yield event(Kind.REPLIED, text=reply, question=ends_with_question(reply))
        else:  # a compaction, for one
            yield event(Kind.INTERRUPTED, label="no reply")
    elif kind == "turn_aborted":
        yield event(Kind.INTERRUPTED)
    elif kind == "token_count":
        info = table(payload, "info")
        yield Facts(
            context_used=int(number(table(info, "last_token_usage"), "total_tokens")) or None,
            context_window=int(number(info, "model_context_window")) or None,
        )
    elif kind == "item_completed" and text(item, "type") == "CommandExecution":
        # The only trace of a command that a script ran.
        yield event(
            Kind.CALL_ENDED, call=call(text(item, "id"), SHELL, {"command": _command(item.get("command"))})
        )


def _command(given: object) -> str:
    return str(given[-1]) if isinstance(given, list) and given else given if isinstance(given, str) else ""


def _item(payload: Json, event: MakeEvent, call: MakeCall) -> Iterator[Event]:
    kind = text(payload, "type")
    if kind == "reasoning":
        yield event(Kind.THOUGHT)
    elif kind in ("function_call", "custom_tool_call"):
        yield event(Kind.CALL_MADE, call=_call(payload, call))
        if text(payload, "name") == "request_user_input":
            yield event(Kind.PROMPT_SHOWN, label="input needed")
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield event(Kind.CALL_ENDED, call=Call(text(payload, "call_id")))


def _call(payload: Json, call: MakeCall) -> Call:
    """The call under the name and input that a hook would give it."""
    call_id, name, source = text(payload, "call_id"), text(payload, "name"), text(payload, "input")
    arguments = load_object(text(payload, "arguments")) or {}
    if name in _SHELL_TOOLS:
        command = _command(arguments.get("cmd") or arguments.get("command"))
        escalated = arguments.get("sandbox_permissions") == _ESCALATED
        return replace(call(call_id, SHELL, {"command": command}), may_prompt=escalated)
    if name == PATCH:
        return replace(call(call_id, PATCH, {"command": source or text(arguments, "input")}), may_prompt=True)
    if name == "exec" and len(commands := _SCRIPTED_COMMAND.findall(source)) == 1:
        only = load_object(f'{{"command":{commands[0]}}}') or {}
        return replace(call(call_id, SHELL, only), may_prompt=_ESCALATED in source)
    return call(call_id, name, arguments or {"input": source})


class Spending:
    """`token_count` lines repeat the last message when only the limits changed."""

    def __init__(self) -> None:
        self._folder = self._scope = ""
        self._total = 0.0

    def read(self, record: Json) -> Iterator[Spend | Limit]:
        payload, at = table(record, "payload"), timestamp(text(record, "timestamp"))
        if text(record, "type") == "session_meta":
            self._folder, self._scope = self._folder or text(payload, "cwd"), text(payload, "id")
        elif text(payload, "type") == "task_started":
            # A fork copies its parent's turns, ids and all.
            self._scope = text(payload, "turn_id") or self._scope
        elif text(payload, "type") == "token_count":
            yield from _limits(table(payload, "rate_limits"), at)
            info = table(payload, "info")
            total, last = (
                number(table(info, "total_token_usage"), "total_tokens"),
                table(info, "last_token_usage"),
            )
            if total not in (0, self._total):
                self._total, given = total, int(number(last, "input_tokens"))
                cached = min(given, int(number(last, "cached_input_tokens")))
                tokens = Tokens(given - cached, cached, int(number(last, "output_tokens")))
                yield Spend(f"{self._scope}:{total}", at, self._folder, tokens)


def _limits(limits: Json, at: float) -> Iterator[Limit]:
    # Some models have a quota of their own, under another id.
    for name in ("primary", "secondary") if text(limits, "limit_id") in ("", "codex") else ():
        window = table(limits, name)
        if minutes := int(number(window, "window_minutes")):
            yield Limit(at, minutes, number(window, "used_percent"), number(window, "resets_at"))
