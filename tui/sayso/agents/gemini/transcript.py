"""Gemini CLI's transcript lines, as events. A message is written again whenever its calls change."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sayso.agents.base import timestamp
from sayso.agents.tools import Tools
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens

TOOLS = Tools(
    shell=("run_shell_command",),
    write=("write_file",),
    edit=("replace",),
    read=("read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"),
    web=("web_fetch",),
    harmless=("google_web_search",),
    question=("ask_user",),
    plan=("exit_plan_mode",),
)
# User lines that start no turn of the model's.
_LOCAL = ("<session_context>", "I ran the following shell command")
_OVER = ("success", "error", "cancelled")


def read(record: Json) -> Iterator[Event | Facts]:
    kind, at = text(record, "type"), timestamp(text(record, "timestamp"))
    said = text(record, "content") or "".join(text(part, "text") for part in tables(record, "content"))
    if kind == "gemini" and text(record, "model"):  # one with no model is a filler of the CLI's own
        used = int(number(table(record, "tokens"), "total"))
        yield Facts(model=text(record, "model"), context_used=used or None)
        if calls := tables(record, "toolCalls"):
            yield from _calls(calls, at)
        elif said.strip():
            yield Event(Kind.REPLIED, at, Source.TRANSCRIPT, text=said, question=ends_with_question(said))
    elif kind == "user" and said and not said.startswith(_LOCAL):
        yield Event(Kind.TURN_STARTED, at, Source.TRANSCRIPT)
    elif kind == "info" and said.startswith("Request cancelled"):
        yield Event(Kind.INTERRUPTED, at, Source.TRANSCRIPT)
    elif kind == "error" and said.startswith("[API Error:"):
        yield Event(Kind.FAILED, at, Source.TRANSCRIPT, text=_cause(said))


def _calls(calls: list[Json], at: float) -> Iterator[Event]:
    for each in calls:
        tool = text(each, "name")
        call = TOOLS.call(text(each, "id"), tool, table(each, "args"))
        may_prompt = tool in (*TOOLS.shell, *TOOLS.write, *TOOLS.edit) or TOOLS.is_dialog(tool)
        yield Event(Kind.CALL_MADE, at, Source.TRANSCRIPT, call=replace(call, may_prompt=may_prompt))
    for each in calls:
        if text(each, "status") in _OVER:
            ended = timestamp(text(each, "timestamp")) or at
            yield Event(Kind.CALL_ENDED, ended, Source.TRANSCRIPT, call=Call(text(each, "id")))
            if subagent := text(each, "agentId"):
                yield Event(Kind.SUBAGENT_ENDED, ended, Source.TRANSCRIPT, subagent)


def _cause(error: str) -> str:
    """The words of an error, which often wraps the API's JSON."""
    inner = re.search(r'"message": ?"((?:[^"\\]|\\.)+)"', error[:2000])
    return f"API Error: {inner[1]}" if inner else error.removeprefix("[").removesuffix("]")


class Spending:
    def __init__(self, projects: Iterable[str]) -> None:
        self._projects = projects
        self._folder = ""

    def __call__(self, record: Json) -> Iterator[Spend]:
        if digest := text(record, "projectHash"):
            self._folder = next((each for each in self._projects if _digest(each) == digest), "")
        elif text(record, "type") == "gemini" and (used := table(record, "tokens")):
            sent, cached, output, thoughts, tool = (
                int(number(used, name)) for name in ("input", "cached", "output", "thoughts", "tool")
            )
            tokens = Tokens(max(sent - cached, 0) + tool, cached, output + thoughts)
            yield Spend(text(record, "id"), timestamp(text(record, "timestamp")), self._folder, tokens)


def _digest(folder: str) -> str:
    return hashlib.sha256(folder.encode(errors="replace")).hexdigest()
