"""Gemini CLI. No hook can approve a call, so it is only watched."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sayso.agents.base import Ability, Concern, Finder, HookCall, SpendReader, timestamp
from sayso.agents.gemini import approvals, chats, transcript
from sayso.agents.hook_file import HookFileAgent
from sayso.agents.kit import entry
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask
from sayso.core.text import ends_with_question
from sayso.fileedit.hook_entries import Placed
from sayso.system import process_scan

_HOOK_NAME = "sayso"
_EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterAgent", "SessionEnd")
_KINDS = {"SessionStart": Kind.OPENED, "BeforeAgent": Kind.TURN_STARTED, "SessionEnd": Kind.CLOSED}


class Gemini(HookFileAgent):
    name = command = "gemini"
    title = "Gemini CLI"
    folder_name = ".gemini"
    folder_variable = "GEMINI_CLI_HOME"
    tested_with = "0.72.0"
    modes = (Mode.WATCH,)
    abilities = (Ability.TOKENS,)
    reads_comments = takes_pastes = True
    prompt_marks = ">*"  # the second under --yolo
    spend_markers = (b'"tokens"', b'"projectHash"')

    def folder(self) -> Path:
        # The variable stands for the home, not for the folder.
        folder = super().folder()
        return folder / self.folder_name if os.environ.get(self.folder_variable) else folder

    def found(self) -> bool:
        # Antigravity keeps its files in the same folder.
        own = ("settings.json", "projects.json", "tmp")
        return bool(shutil.which(self.command)) or any((self.folder() / name).exists() for name in own)

    def protected_files(self) -> tuple[Path, ...]:
        return self.settings_file(), self.folder() / "trustedFolders.json"

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        return _EVENTS

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        # The name shows in its status line in place of the command. The timeout is in milliseconds.
        common = {"type": "command", "name": _HOOK_NAME, "timeout": entry.STATUS_TIMEOUT * 1000}
        return {
            event: [{"hooks": [{**common, "command": entry.command(launcher, self.name, event, asks=False)}]}]
            for event in _EVENTS
        }

    def concern(self, ours: Sequence[Placed]) -> Concern | None:
        switches = table(self.settings(), "hooksConfig")
        if switches.get("enabled") is False:
            return Concern("hooks disabled", '"hooksConfig.enabled" in this file turns every hook off.')
        if isinstance(disabled := switches.get("disabled"), list) and _HOOK_NAME in disabled:
            return Concern("hooks disabled", f"`/hooks enable {_HOOK_NAME}` in {self.title} turns them on.")
        return None

    def note(self) -> str:
        return "Its prompts are answered in its own pane. It runs no hooks in a folder that is not trusted."

    def caller(self, hook: HookCall) -> Process | None:
        return process_scan.hook_caller(hook.pid, self.command)

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        path = text(payload, "transcript_path")
        session_id = chats.session_id(text(payload, "session_id"), path)
        if not session_id:
            return None
        # A resumed session starts by naming a file that it never uses.
        facts = Facts(text(payload, "cwd") or None)
        facts.transcript = path if path and text(payload, "source") != "resume" else None
        report = Report(SessionKey(self.name, session_id), hook.at, Source.HOOK, facts, sole=True)
        report.events.extend(_events(hook, payload))
        self.locate(hook, report)
        if process_scan.has_option(facts.process, "-p", "--prompt", "--acp", "--experimental-acp"):
            facts.pane = None  # inherited from whatever started it
        return report, None

    def finder(self) -> Finder:
        return chats.ChatFinder(self.name, self.folder())

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record)

    def infer(self, calls: Sequence[Event], facts: Facts, now: float) -> Iterable[Event]:
        return approvals.infer(calls, facts, now)

    def transcripts(self) -> Iterator[Path]:
        return self.folder().glob("tmp/*/chats/**/*.jsonl")

    def transcripts_of(self, main: Path) -> Iterator[Path]:
        session_id = text(chats.header(main), "sessionId")
        return iter((main, *(Path(file.path) for file in chats.subagent_files(main, session_id))))

    def spending(self) -> SpendReader:
        return transcript.Spending(chats.projects(self.folder()))


def _events(hook: HookCall, payload: Json) -> Iterator[Event]:
    at = min(timestamp(text(payload, "timestamp")) or hook.at, hook.at)
    if kind := _KINDS.get(hook.event):
        yield Event(kind, at, Source.HOOK)
    elif text(payload, "notification_type") == "ToolPermission":
        asks = text(table(payload, "details"), "type") == "ask_user"
        yield Event(Kind.PROMPT_SHOWN, at, Source.HOOK, label="input needed" if asks else "permission prompt")
    elif hook.event == "AfterAgent" and not chats.header(text(payload, "transcript_path")):
        # The transcript is the better witness: this joins all of a turn's text, and follows an error too.
        said = text(payload, "prompt_response").removesuffix("[no response text]")
        yield Event(Kind.REPLIED, at, Source.HOOK, text=said, question=ends_with_question(said))
