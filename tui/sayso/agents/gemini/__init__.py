"""Gemini CLI. No hook can approve a call, so it is only watched."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sayso.agents import entry
from sayso.agents.base import Ability, Concern, Finder, HookCall, SpendReader, timestamp
from sayso.agents.gemini import approvals, chats, conversation, spends, transcript
from sayso.agents.gemini.finder import ChatFinder
from sayso.agents.history import History, TranscriptHistory
from sayso.agents.hook_file import HookFileAgent
from sayso.agents.kit import settings_layers
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask
from sayso.core.text import ends_with_question
from sayso.system import process_scan

_HOOK_NAME = "sayso"
_EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterAgent", "SessionEnd")
_EVENT_KINDS = {"SessionStart": Kind.OPENED, "BeforeAgent": Kind.TURN_STARTED, "SessionEnd": Kind.CLOSED}


class Gemini(HookFileAgent):
    """The adapter for Gemini CLI."""

    name = command = "gemini"
    message_option = "--prompt-interactive"
    resume_option = "--resume"
    headless_flags = ("-p", "--prompt", "--acp", "--experimental-acp")
    title = "Gemini CLI"
    folder_name = ".gemini"
    folder_variable = "GEMINI_CLI_HOME"
    tested_with = "0.72.0"
    modes = (Mode.WATCH,)
    portable_entries = True
    abilities = (Ability.TOKENS,)
    reads_comments = True
    takes_pastes = True
    working_sign = r"\(esc to cancel"
    prompt_marks = ">*"  # the second under --yolo
    spend_markers = spends.MARKERS

    def folder_for(self, value: str) -> Path:
        folder = super().folder_for(value)
        # The variable stands for the home, not for the folder.
        return folder / self.folder_name if value else folder

    def variable_for(self, folder: Path) -> str:
        return str(folder.parent) if super().variable_for(folder) else ""

    def found(self) -> bool:
        if shutil.which(self.command):
            return True
        # The folder alone proves nothing, since Antigravity keeps its files there too.
        own_files = ("settings.json", chats.PROJECTS_FILE, "tmp")
        return any((self.folder() / name).exists() for name in own_files)

    def protected_files(self) -> tuple[Path, ...]:
        return self.settings_file(), self.folder() / "trustedFolders.json"

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        return _EVENTS

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        return {event: [{"hooks": [self._handler(launcher, event)]}] for event in _EVENTS}

    def _handler(self, launcher: Path, event: str) -> dict[str, Any]:
        return {
            "type": "command",
            "name": _HOOK_NAME,  # shown in its status line in place of the command
            "timeout": entry.STATUS_TIMEOUT * 1000,  # in milliseconds
            "command": entry.command(launcher, self.name, event, asks=False),
        }

    def hooks_disabled(self, project: Path | None, arguments: Sequence[str] = ()) -> Concern | None:
        system = settings_layers.system_folder(linux="gemini-cli", macos="GeminiCli")
        in_project = [project / self.folder_name / self.settings_name] if project else []
        own = [*in_project, self.settings_file()]
        layers = settings_layers.system_and_user_layers(system, "GEMINI_CLI", own)
        # The lists of all the files are joined.
        for layer in layers:
            disabled = layer.get("hooksConfig.disabled")
            if isinstance(disabled, list) and _HOOK_NAME in disabled:
                advice = f"{layer.source} lists them as disabled. `/hooks enable {_HOOK_NAME}` turns them on."
                return Concern(settings_layers.HOOKS_DISABLED, advice)
        return settings_layers.disabled_by(layers, "hooksConfig.enabled", when=False)

    def note(self) -> str:
        return "Its prompts are answered in its own pane. It runs no hooks in a folder that is not trusted."

    def resume_arguments(self, session_id: str, *, is_empty: bool) -> list[str] | None:
        # An empty session has nothing to resume, and a new one may not take its id.
        return None if is_empty else super().resume_arguments(session_id, is_empty=False)

    def caller(self, hook: HookCall) -> Process | None:
        return process_scan.hook_caller_by_command_line(hook.pid, self.command)

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        path = text(payload, "transcript_path")
        session_id = chats.real_session_id(text(payload, "session_id"), path)
        if not session_id:
            return None
        facts = Facts(cwd=text(payload, "cwd") or None)
        if hook.event == "BeforeAgent":
            facts.message = text(payload, "prompt").strip() or None
        # A resumed session starts by naming a file that it never uses.
        if path and text(payload, "source") != "resume":
            facts.transcript = path
        report = Report(SessionKey(self.name, session_id), hook.at, Source.HOOK, facts, sole=True)
        report.events.extend(_events(hook, payload))
        self.locate(hook, report)
        if process_scan.has_option(facts.process, *self.headless_flags):
            facts.pane = None  # inherited from whatever started it
        return report, None

    def finder(self) -> Finder:
        return ChatFinder(self.name, self.folder())

    def history(self, session_id: str, facts: Facts) -> History | None:
        if not facts.transcript:
            return None
        return TranscriptHistory(facts.transcript, conversation.read, conversation.TODO_MARKERS)

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record)

    def infer(self, calls: Sequence[Event], facts: Facts, now: float) -> Iterable[Event]:
        return approvals.infer(calls, facts, now)

    def transcripts(self) -> Iterator[Path]:
        yield from self.folder().glob("tmp/**/*.jsonl")
        yield from self.folder().glob("tmp/**/*.json")

    def transcripts_of(self, main: Path) -> Iterator[Path]:
        session_id = text(chats.header(main), "sessionId")
        subagents = [Path(path) for path in chats.subagent_transcripts(main, session_id)]
        return iter([main, *subagents])

    def spending(self) -> SpendReader:
        return spends.GeminiSpendReader(chats.projects(self.folder()))


def _events(hook: HookCall, payload: Json) -> Iterator[Event]:
    sent_at = timestamp(text(payload, "timestamp"))
    at = min(sent_at or hook.at, hook.at)
    if hook.event in _EVENT_KINDS:
        yield Event(_EVENT_KINDS[hook.event], at, Source.HOOK)
    elif text(payload, "notification_type") == "ToolPermission":
        is_question = text(table(payload, "details"), "type") == "ask_user"
        label = "input needed" if is_question else "permission prompt"
        yield Event(Kind.PROMPT_SHOWN, at, Source.HOOK, label=label)
    elif hook.event == "AfterAgent" and not chats.header(text(payload, "transcript_path")):
        # Used only with no transcript: this hook joins all of a turn's text, and fires after an error too.
        reply = text(payload, "prompt_response").removesuffix("[no response text]")
        yield Event(Kind.REPLIED, at, Source.HOOK, text=reply, question=ends_with_question(reply))
