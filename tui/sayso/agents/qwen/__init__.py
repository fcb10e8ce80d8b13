"""Qwen Code."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import ClassVar

from sayso.agents.base import Ability, Finder, HookCall, SpendReader, timestamp, transcripts_under
from sayso.agents.dialect import EVENTS, GATE, REQUEST, SUBAGENT_EVENTS, DialectAgent
from sayso.agents.kit.heartbeats import HeartbeatFinder
from sayso.agents.qwen import transcript
from sayso.agents.tools import Tools
from sayso.core.events import Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, text
from sayso.core.modes import Mode
from sayso.core.request import Offer, Prompt
from sayso.system import jsonl, processes

_TOOLS = Tools(
    shell=("run_shell_command", "monitor"),
    write=("write_file",),
    edit=("edit", "notebook_edit"),
    read=("read_file", "grep_search", "glob", "list_directory", "zoom_image"),
    web=("web_fetch",),
    harmless=("web_search", "tool_search", "lsp", "read_mcp_resource"),
    question=("ask_user_question",),
    plan=("exit_plan_mode",),
    folder_field="directory",
)


def _projects(folder: Path) -> Path:
    moved = os.environ.get("QWEN_RUNTIME_DIR")
    return (Path(os.path.abspath(os.path.expanduser(moved))) if moved else folder) / "projects"


def _subagent_folder(main: Path) -> Path:
    return main.parent.parent / "subagents" / main.stem


def _background_subagents(payload: Json) -> Iterator[Json]:
    for file in jsonl.entries(_subagent_folder(Path(text(payload, "transcript_path")))):
        about = jsonl.read_object(file.path) if file.name.endswith(".meta.json") else None
        if about and about.get("isBackgrounded"):
            yield about


class _Finder(HeartbeatFinder):
    def dated(self, beat: Json, before: Json, written: float) -> Json:
        return {**beat, "updatedAt": written * 1000}

    def projects(self) -> Path:
        return _projects(self._folder)

    def transcript_name(self, session_id: str) -> str:
        return f"chats/{session_id}.jsonl"

    def subagent_folder(self, transcript: Path) -> Path:
        return _subagent_folder(transcript)


class Qwen(DialectAgent):
    name = command = "qwen"
    title = "Qwen Code"
    folder_name = ".qwen"
    folder_variable = "QWEN_HOME"
    tested_with = "0.24.4"
    # No gate: its PreToolUse comes after the approval, so one call would give two cards.
    modes = (Mode.WATCH, Mode.APPROVE)
    offers = frozenset({Offer.REASON, Offer.EDIT})
    abilities = (Ability.APPROVALS, Ability.EDITS, Ability.TOKENS)
    reads_comments = takes_pastes = True
    prompt_marks = ">*"  # the second under --yolo
    tools = _TOOLS
    events = (*EVENTS, *SUBAGENT_EVENTS, "StopFailure", GATE)
    # Nothing else tells that a slow call was approved in Qwen's own prompt.
    matchers: ClassVar = {GATE: f"^({'|'.join((*_TOOLS.shell, *_TOOLS.web, 'agent', 'mcp__.*'))})$"}
    handler_extras: ClassVar = {REQUEST: {"statusMessage": "Waiting for your answer in Sayso"}}
    # 1000 or more is read as milliseconds, which older versions read everything as.
    timeout_units = 1000
    # Whatever the entry's timeout, it shows its prompt after 60 s and ignores the hook from then on.
    longest_hold = 55.0
    headless_flags = ("-p", "--prompt")
    embedding_flags = ("--acp", "--input-format")
    spend_markers = (b'"usageMetadata"',)

    def note(self) -> str:
        return (
            "Qwen hides its own prompt while a hook runs, so a request is held for 55 s at most. "
            "A running session loads new hooks when you open /hooks."
        )

    def translate(self, hook: HookCall, payload: Json) -> Json:
        return {
            **payload,
            "tool_use_id": text(payload, "tool_call_id"),  # the id that the transcript uses
            "context_window": {"context_window_size": number(payload, "context_limit")},
        }

    def _events(self, hook: HookCall, payload: Json) -> Iterator[Event]:
        # Esc leaves no other trace.
        if text(payload, "notification_type") == "idle_prompt" and not self._has_background(hook, payload):
            yield Event(Kind.HEARTBEAT_IDLE, hook.at, Source.HOOK)
        for event in super()._events(hook, payload):
            if event.kind is Kind.CALL_MADE:
                yield replace(event, kind=Kind.CALL_STARTED)
                # No call of a batch starts while a prompt for any of them is open.
                if not event.subagent:
                    yield Event(Kind.HEARTBEAT_BUSY, hook.at, Source.HOOK)
            elif event.kind is Kind.TURN_STARTED and not text(payload, "prompt"):
                yield replace(event, kind=Kind.THOUGHT)  # it fires again after each batch of calls
            else:
                yield event

    def _has_background(self, hook: HookCall, payload: Json) -> bool:
        process = self.caller(hook)
        return any(
            text(about, "status") == "running"
            and timestamp(text(about, "lastUpdatedAt")) >= (process.started if process else 0)
            for about in _background_subagents(payload)
        )

    def _is_single_run(self, hook: HookCall) -> bool:
        """As `qwen "fix it"` is."""
        words = processes.arguments(process.pid)[1:] if (process := self.caller(hook)) else []
        after_script = list(dropwhile(lambda word: word.startswith("-"), words))[1:2]
        is_single = any(not word.startswith("-") for word in after_script)
        return is_single and not self.runs_with(hook, ("-i", "--prompt-interactive", *self.embedding_flags))

    def prompt_for(self, hook: HookCall, payload: Json) -> Prompt:
        if self._is_single_run(hook):
            return Prompt.NONE
        subagent = text(payload, "agent_id")
        # What a background subagent would have to ask is denied.
        if subagent and any(text(about, "agentId") == subagent for about in _background_subagents(payload)):
            return Prompt.NONE
        return super().prompt_for(hook, payload)

    def finder(self) -> Finder:
        return _Finder(self)

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record, self.tools)

    def transcripts(self) -> Iterator[Path]:
        return _projects(self.folder()).rglob("*.jsonl")

    def transcripts_of(self, main: Path) -> Iterator[Path]:
        return iter((main, *transcripts_under(_subagent_folder(main))))

    def spending(self) -> SpendReader:
        return transcript.read_spend
