"""Copilot CLI's transcript lines, as events. Subagents write to their session's file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sayso.agents.base import timestamp
from sayso.agents.tools import Tools
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question

SHELL = "bash"
TOOLS = Tools(
    shell=(SHELL,),
    write=("create",),
    edit=("edit",),
    read=("view", "grep", "rg", "glob"),
    web=("web_fetch",),
    harmless=("web_search", "read_agent", "list_agents", "read_bash", "list_bash"),
    question=("ask_user",),
    plan=("exit_plan_mode",),
)
# The lines whose type alone makes an event.
_EVENT_KINDS = {
    "user.message": Kind.TURN_STARTED,
    "assistant.turn_start": Kind.THOUGHT,
    "abort": Kind.INTERRUPTED,
    "subagent.started": Kind.SUBAGENT_STARTED,
    "subagent.completed": Kind.SUBAGENT_ENDED,
    "subagent.failed": Kind.SUBAGENT_ENDED,
}


def path(folder: Path, session_id: str) -> Path:
    return folder / "session-state" / Path(session_id).name / "events.jsonl"


def read(record: Json) -> Iterator[Event | Facts]:
    line_type = text(record, "type")
    data = table(record, "data")
    subagent = text(record, "agentId")
    at = timestamp(text(record, "timestamp"))
    make_event = partial(Event, at=at, source=Source.TRANSCRIPT, subagent=subagent)
    call = Call(text(data, "toolCallId"))
    if line_type in _EVENT_KINDS:
        yield make_event(_EVENT_KINDS[line_type])
    elif line_type == "assistant.message" and not tables(data, "toolRequests"):
        reply = text(data, "content")
        yield make_event(Kind.REPLIED, text=reply, question=ends_with_question(reply))
    elif line_type == "tool.execution_start":  # written before any approval
        tool = text(data, "toolName")
        yield make_event(Kind.CALL_MADE, call=TOOLS.call(call.id, tool, table(data, "arguments")))
        if TOOLS.is_dialog(tool):
            yield make_event(Kind.PROMPT_SHOWN, call=call, label="input needed")
    elif line_type == "permission.requested" and not data.get("resolvedByHook"):
        call = Call(text(table(data, "permissionRequest"), "toolCallId"))
        yield make_event(Kind.PROMPT_SHOWN, call=call, label="permission prompt")
    elif line_type == "permission.completed":
        is_approved = text(table(data, "result"), "kind").startswith("approved")
        yield make_event(Kind.CALL_STARTED if is_approved else Kind.CALL_ENDED, call=call)
    elif line_type == "tool.execution_complete":
        yield make_event(Kind.CALL_ENDED, call=call)
    elif line_type == "session.error":
        yield make_event(Kind.FAILED, text=text(data, "message"))
    elif not subagent:
        yield _facts(line_type, data)


def _facts(line_type: str, data: Json) -> Facts:
    if line_type == "session.usage_record":
        usage = table(data, "usage")
        return Facts(
            model=text(usage, "model") or None,
            context_used=int(number(usage, "inputTokens") + number(usage, "outputTokens")) or None,
            context_window=int(number(usage, "maxPromptTokens")) or None,
        )
    if line_type == "session.model_change":
        return Facts(model=text(data, "newModel") or None)
    return Facts()
