"""The adapters for Qoder, its Chinese edition and QoderWork. Written from documentation."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sayso.agents.base import Ability, Finder, SpendReader, absolute_path
from sayso.agents.claude import conversation, transcript
from sayso.agents.claude.heartbeat import ClaudeFinder
from sayso.agents.claude.spends import ClaudeSpendReader
from sayso.agents.dialect import EVENTS, SUBAGENT_EVENTS, DialectAgent
from sayso.agents.history import History, TranscriptHistory
from sayso.core.events import Event, Facts
from sayso.core.jsonio import Json, number
from sayso.core.modes import Mode
from sayso.core.request import Offer, Prompt

# Qoder waits this long before it writes a change to its heartbeat.
_WRITE_DELAY = 0.25


class _QoderFinder(ClaudeFinder):
    def add_times(self, heartbeat: Json, previous: Json, modified_at: float) -> Json:
        updated_ms = (modified_at - _WRITE_DELAY) * 1000
        status_updated_ms = updated_ms
        # A new title rewrites the file too, and must not look like a new dialog.
        if previous.get("status") == heartbeat.get("status"):
            status_updated_ms = number(previous, "statusUpdatedAt") or updated_ms
        return {**heartbeat, "updatedAt": updated_ms, "statusUpdatedAt": status_updated_ms}


class _QoderAgent(DialectAgent):
    modes = (Mode.WATCH, Mode.APPROVE)
    portable_entries = True
    abilities: tuple[Ability, ...] = (Ability.APPROVALS, Ability.ALWAYS)
    offers = frozenset({Offer.REASON, Offer.STOP})
    takes_grants = True
    reads_comments = None
    marks_starts = False


class Qoder(_QoderAgent):
    """Qoder's CLI, whose heartbeats and transcripts have Claude Code's format."""

    name = "qoder"
    title = "Qoder"
    command = "qodercli"
    message_option = "--prompt-interactive"
    resume_option = "--resume"
    folder_name = ".qoder"
    folder_variable = "QODER_CONFIG_DIR"
    # These set the folder's parent and its name, unless `folder_variable` sets both.
    parent_variable = "QODER_CLI_HOME"
    folder_name_variable = "QODER_CONFIG_DIR_NAME"
    abilities = (*_QoderAgent.abilities, Ability.TOKENS)
    events = (*EVENTS, *SUBAGENT_EVENTS, "StopFailure")
    prompt = Prompt.RACING
    headless_flags = ("-p", "--print")
    embedding_flags = ("--acp", "--input-format")

    def folder(self) -> Path:
        parent = os.environ.get(self.parent_variable)
        name = os.environ.get(self.folder_name_variable)
        if (parent or name) and not os.environ.get(self.folder_variable):
            return absolute_path(parent or "~") / (name or self.folder_name)
        return super().folder()

    def note(self) -> str:
        return "The IDE and the JetBrains plugin read this file too, but send no requests."

    def finder(self) -> Finder:
        return _QoderFinder(self)

    def history(self, session_id: str, facts: Facts) -> History | None:
        if not facts.transcript:
            return None
        read = partial(conversation.read, tools=self.tools)
        return TranscriptHistory(facts.transcript, read, conversation.TODO_MARKERS)

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record, self.tools)

    def transcripts(self) -> Iterator[Path]:
        return (self.folder() / "projects").rglob("*.jsonl")

    def spending(self) -> SpendReader:
        return ClaudeSpendReader()


class QoderCN(Qoder):
    """The Chinese edition of Qoder's CLI."""

    name = "qoder-cn"
    title = "Qoder CN"
    command = "qoderclicn"
    folder_name = ".qoder-cn"
    other_folder_name = ".qodercn"
    folder_variable = "QODERCN_CONFIG_DIR"
    parent_variable = "QODERCN_CLI_HOME"
    folder_name_variable = "QODERCN_CONFIG_DIR_NAME"


class QoderWork(_QoderAgent):
    """QoderWork, a desktop app."""

    name = "qoderwork"
    title = "QoderWork"
    folder_name = ".qoderwork"
    # It has no known transcript, so hooks must report its calls.
    events = (*EVENTS, *SUBAGENT_EVENTS, "PreToolUse", "PostToolUse", "PostToolUseFailure")
    is_app = True
    ends_silently = True

    def note(self) -> str:
        return (
            "QoderWork loads hooks when it starts. A request may hide its own prompt, so it is held for 25 s."
        )
