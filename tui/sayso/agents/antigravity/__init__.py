"""Antigravity: hooks and transcripts tell its state, and the desktop app's service its requests."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.agents.antigravity import transcript
from sayso.agents.antigravity.finder import APPS, CLI, TranscriptFinder, transcripts_in
from sayso.agents.base import (
    Ability,
    Concern,
    Finder,
    HookCall,
    Installed,
    Port,
    QuotaReading,
    Site,
    SpendReader,
    StatusLine,
    timestamp,
)
from sayso.agents.hook_file import HookFileAgent
from sayso.agents.kit import entry
from sayso.agents.kit.settings import parse_settings
from sayso.core.events import Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.jsonio import Json, number, table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask
from sayso.core.text import ends_with_question
from sayso.fileedit import files
from sayso.fileedit.hook_entries import Layout
from sayso.system import process_scan

_HOOK_SET = "sayso"
# Each event with the output that changes nothing. `PreToolUse` has none, so it is never registered.
_NEUTRAL = {"PreInvocation": "{}", "Stop": '{"decision":"stop"}'}
_TIMEOUT = 5
_FAILURES = ("ERROR", "MAX_", "TERMINAL_CUSTOM_HOOK")
_MAX_QUOTA_WINDOWS = 12
_MAX_QUOTA_KEY_LENGTH = 40
# A quota window's key is words joined by dashes, such as "gemini-5h".
_QUOTA_WORDS = {"gemini": "Gemini", "3p": "Other", "5h": "5-hour", "weekly": "7-day"}


def _has_app(folder: Path) -> bool:
    return any((folder / app).is_dir() for app in APPS)


class Antigravity(HookFileAgent):
    name = "antigravity"
    title = "Antigravity"
    command = CLI
    folder_name = ".gemini"
    folder_variable = "GEMINI_CLI_HOME"
    settings_name = "config/hooks.json"
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS, Ability.QUESTIONS, Ability.TOKENS)
    has_channel = True
    layout = Layout(root=(_HOOK_SET,), flat=True)
    reads_comments = None
    spend_markers = (b'_tokens"',)

    def folder(self) -> Path:
        # The variable may be meant for Gemini CLI alone. Antigravity's own files show whether it obeys.
        chosen, usual = super().folder(), Path.home() / self.folder_name
        return usual if chosen != usual and _has_app(usual) and not _has_app(chosen) else chosen

    def found(self) -> bool:
        return _has_app(self.folder()) or shutil.which(self.command) is not None

    def protected_files(self) -> tuple[Path, ...]:
        return self.folder() / "config", self.folder() / "antigravity-cli" / "settings.json"

    def protected_names(self) -> tuple[str, ...]:
        return (".agents/hooks.json",)

    def note(self) -> str:
        return "Requests can be answered for the desktop app. The agy CLI is only watched."

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        return tuple(_NEUTRAL)

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        commands = {
            event: entry.command(launcher, self.name, event, asks=False, neutral=neutral)
            for event, neutral in _NEUTRAL.items()
        }
        return {
            event: [{"type": "command", "command": command, "timeout": _TIMEOUT}]
            for event, command in commands.items()
        }

    def inspect(self, path: Path, mode: Mode, site: Site) -> Installed | None:
        installed = super().inspect(path, mode, site)
        if installed and table(parse_settings(files.read(path)), _HOOK_SET).get("enabled") is False:
            advice = f'The hook set "{_HOOK_SET}" has "enabled": false, so Antigravity does not run it.'
            return Installed(Concern("disabled", advice), installed.commands)
        return installed

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        session_id, workspaces = text(payload, "conversationId"), payload.get("workspacePaths")
        if not session_id:
            return None
        first = workspaces[0] if isinstance(workspaces, list) and workspaces else None
        facts = Facts(
            cwd=transcript.local_path(first) or None if isinstance(first, str) else None,
            transcript=os.path.expanduser(text(payload, "transcriptPath").replace("\0", "")) or None,
        )
        report = Report(SessionKey(self.name, session_id), hook.at, Source.HOOK, facts)
        if hook.event == "PreInvocation":
            report.events.append(Event(Kind.THOUGHT, hook.at, Source.HOOK))
        elif hook.event == "Stop":
            report.events.append(_turn_end(hook.at, payload, facts.transcript))
        self.locate(hook, report)
        return report, None

    def locate(self, hook: HookCall, report: Report) -> None:
        super().locate(hook, report)
        facts = report.facts
        if facts.process and process_scan.program_of(facts.process.pid) != self.command:
            # The app only inherited these from the pane that it was started in.
            facts.pane = facts.tmux = None

    async def run_channel(self, port: Port) -> None:
        from sayso.agents.antigravity.channel import Channel

        await Channel(self.name, port).run()

    def finder(self) -> Finder:
        return TranscriptFinder(self.name, self.folder())

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record)

    def transcripts(self) -> Iterator[Path]:
        return (Path(path) for app in APPS for path in transcripts_in(self.folder() / app))

    def transcripts_of(self, main: Path) -> Iterator[Path]:
        return iter((main,))

    def spending(self) -> SpendReader:
        return transcript.read_spend

    def status_line(self) -> StatusLine:
        return StatusLine(
            self.folder() / "antigravity-cli" / "settings.json",
            note="This is for the CLI, agy, and is made from documentation. Restart agy to load it.",
            can_be_disabled=True,
            extra_settings={"enabled": True, "stack_with_default": True},
        )

    def read_quota(self, payload: Json, now: float) -> Iterator[QuotaReading]:
        quota = table(payload, "quota")
        for key in list(quota)[:_MAX_QUOTA_WINDOWS]:
            bucket = table(quota, key)
            if isinstance(bucket.get("remaining_fraction"), int | float) and not bucket.get("disabled"):
                yield _quota_reading(key, bucket, now)


def _quota_reading(key: str, bucket: Json, now: float) -> QuotaReading:
    words = key[:_MAX_QUOTA_KEY_LENGTH].split("-")
    name = " ".join(_QUOTA_WORDS.get(word, word) for word in words)
    resets_at = timestamp(text(bucket, "reset_time"))
    seconds_left = number(bucket, "reset_in_seconds")
    if not resets_at and seconds_left:
        resets_at = now + seconds_left
    used_percent = 100 * (1 - number(bucket, "remaining_fraction"))
    return QuotaReading(name, used_percent, resets_at)


def _turn_end(at: float, payload: Json, path: str | None) -> Event:
    reason = text(payload, "terminationReason").upper().removeprefix("EXECUTOR_TERMINATION_REASON_")
    if reason.startswith("USER_CANCEL"):
        return Event(Kind.INTERRUPTED, at, Source.HOOK)
    if reason.startswith(_FAILURES) or text(payload, "error"):
        return Event(
            Kind.FAILED, at, Source.HOOK, text=text(payload, "error") or reason.replace("_", " ").lower()
        )
    # The hook does not carry the reply.
    reply = transcript.last_reply(path) if path else ""
    return Event(
        Kind.REPLIED,
        at,
        Source.HOOK,
        text=reply,
        question=ends_with_question(reply),
        background=payload.get("fullyIdle") is False,
    )
