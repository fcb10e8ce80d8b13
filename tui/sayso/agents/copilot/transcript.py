"""Copilot CLI's transcript lines, as events. Subagents write to their session's file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sayso.agents.base import timestamp
from sayso.agents.tools import Tools
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens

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
_KINDS = {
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
    name, data, subagent = text(record, "type"), table(record, "data"), text(record, "agentId")
    event = partial(
        Event, at=timestamp(text(record, "timestamp")), source=Source.TRANSCRIPT, subagent=subagent
    )
    call = Call(text(data, "toolCallId"))
    if kind := _KINDS.get(name):
        yield event(kind)
    elif name == "assistant.message" and not tables(data, "toolRequests"):
        said = text(data, "content")
        yield event(Kind.REPLIED, text=said, question=ends_with_question(said))
    elif name == "tool.execution_start":  # written before any approval
        tool = text(data, "toolName")
        yield event(Kind.CALL_MADE, call=TOOLS.call(call.id, tool, table(data, "arguments")))
        if TOOLS.is_dialog(tool):
            yield event(Kind.PROMPT_SHOWN, call=call, label="input needed")
    elif name == "permission.requested" and not data.get("resolvedByHook"):
        call = Call(text(table(data, "permissionRequest"), "toolCallId"))
        yield event(Kind.PROMPT_SHOWN, call=call, label="permission prompt")
    elif name == "permission.completed":
        approved = text(table(data, "result"), "kind").startswith("approved")
        yield event(Kind.CALL_STARTED if approved else Kind.CALL_ENDED, call=call)
    elif name == "tool.execution_complete":
        yield event(Kind.CALL_ENDED, call=call)
    elif name == "session.error":
        yield event(Kind.FAILED, text=text(data, "message"))
    elif not subagent:
        yield _facts(name, data)


def _facts(name: str, data: Json) -> Facts:
    if name == "session.usage_record":
        usage = table(data, "usage")
        return Facts(
            model=text(usage, "model") or None,
            context_used=int(number(usage, "inputTokens") + number(usage, "outputTokens")) or None,
            context_window=int(number(usage, "maxPromptTokens")) or None,
        )
    return Facts(model=text(data, "newModel") or None) if name == "session.model_change" else Facts()


class Spending:
    def __init__(self) -> None:
        self._folder = ""

    def __call__(self, record: Json) -> Iterator[Spend]:
        name, data = text(record, "type"), table(record, "data")
        if name == "session.start":
            self._folder = text(table(data, "context"), "cwd")
        elif name == "session.usage_record":
            usage = table(data, "usage")
            sent, cached, output = (
                int(number(usage, f"{n}Tokens")) for n in ("input", "cacheRead", "output")
            )
            tokens = Tokens(max(sent - cached, 0), cached, output)
            yield Spend(text(record, "id"), timestamp(text(record, "timestamp")), self._folder, tokens)
