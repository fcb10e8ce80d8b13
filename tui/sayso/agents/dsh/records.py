"""The records of a dsh session, which the plugin passes on live and the log keeps."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sayso.agents.tools import Tools
from sayso.core import jsonio
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Tokens

TOOLS = Tools(
    shell=("bash",),
    write=("write",),
    edit=("edit", "str_replace_editor"),
    read=("read", "read_image", "glob", "grep"),
    web=("web_fetch",),
    harmless=("web_search", "skill", "get_goal", "job_list", "job_output", "schedule_list"),
    question=("ask_user_question",),
    plan=("exit_plan_mode",),
)
_CUT_SHORT = {"max-tokens": "The reply reached the token limit.", "blocked": "The turn was blocked."}


def arguments(data: Json) -> Json | None:
    """A call's input: a string of JSON from the model, or an object from a script of the model's."""
    given = data.get("arguments")
    return given if isinstance(given, dict) else jsonio.load_object(given) if isinstance(given, str) else None


def said(record: Json) -> str:
    blocks = tables(table(table(record, "data"), "message"), "content")
    return "\n\n".join(text(block, "text") for block in blocks if text(block, "type") == "text")


def tokens(record: Json) -> Tokens:
    usage = table(table(record, "data"), "usage")
    fresh, written, cached, output = (
        int(number(usage, f"{name}Tokens")) for name in ("input", "cacheWrite", "cacheRead", "output")
    )
    return Tokens(fresh + written, cached, output)


def facts(record: Json, cwd: str) -> Facts:
    found, data = Facts(cwd=cwd or None), table(record, "data")
    match text(record, "type"):
        case "session/title":
            found.title = text(data, "title") or None
        case "permission/preset":
            found.mode = text(data, "preset") or None
        case "request/context":
            found.model = text(data, "model") or None
            found.context_window = int(number(data, "contextWindow")) or None
        case "assistant/message":
            found.context_used = tokens(record).total or None
    return found


def events(record: Json, at: float, source: Source, subagent: str, reply: str) -> Iterator[Event]:
    """`reply` is what the model last said in this turn."""
    event, data = partial(Event, at=at, source=source, subagent=subagent), table(record, "data")
    call_id = text(data, "callId") or text(table(table(data, "message"), "source"), "callId")
    # A request has an id of its own, so no call may be taken for it by its content.
    call = Call(f"{subagent}:{call_id}", fingerprint=f"call {call_id}")
    match text(record, "type"):
        case "turn/start":
            yield event(Kind.TURN_STARTED)
        case "step/start":
            yield event(Kind.THOUGHT)
        case "tool/call":
            made = TOOLS.call(call.id, text(data, "name"), arguments(data) or {})
            yield event(Kind.CALL_MADE, call=replace(made, fingerprint=call.fingerprint))
        case "tool/result":
            yield event(Kind.CALL_ENDED, call=call)
        case "turn/end":
            reason = table(data, "reason")
            kind = text(reason, "kind")
            if kind == "error" or kind in _CUT_SHORT:
                yield event(Kind.FAILED, text=_CUT_SHORT.get(kind) or text(table(reason, "error"), "message"))
            elif kind in ("aborted", "interrupted"):
                yield event(Kind.INTERRUPTED)
            else:
                yield event(Kind.REPLIED, text=reply, question=ends_with_question(reply))
