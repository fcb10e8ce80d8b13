"""Claude Code."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sayso.agents.base import (
    Ability,
    Finder,
    HookCall,
    McpConfig,
    QuotaReading,
    SpendReader,
    StatusLine,
    timestamp,
)
from sayso.agents.claude import impostors, transcript
from sayso.agents.claude.heartbeat import ClaudeFinder
from sayso.agents.dialect import DialectAgent
from sayso.core.actions import Plan, Questions
from sayso.core.events import Event, Facts, Process, Report
from sayso.core.jsonio import Json, number, table, text
from sayso.core.modes import Mode
from sayso.core.request import Offer, Prompt
from sayso.system import jsonl, processes

# An event that a version does not know blocks its start-up with a dialog.
# These are the oldest versions that were seen to know each.
_SINCE = {"Interrupt": (2, 1, 358), "StopFailure": (2, 1, 220)}
_QUOTA_WINDOW_NAMES = {"five_hour": "5-hour", "seven_day": "7-day"}
_AUTO_MODE = (
    "In auto mode, where a fresh Claude Code starts, a dialog can come with no hook. The board then shows "
    "the session as blocked in its own pane. Shift+Tab there changes the mode."
)


def _is_headless(hook: HookCall) -> bool:
    attended = hook.env.get("CLAUDE_CODE_SESSION_ATTENDED")
    return attended == "0" if attended else hook.env.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")


class Claude(DialectAgent):
    name = command = "claude"
    title = "Claude Code"
    folder_name = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    tested_with = "2.1.358"
    modes = (Mode.WATCH, Mode.APPROVE, Mode.GATE)
    offers = frozenset(Offer)
    answers = (Questions, Plan)
    takes_grants = True
    abilities = tuple(Ability)
    reloads_hooks = takes_pastes = True
    variables = (
        "CLAUDE_PID",
        "CLAUDE_PROJECT_DIR",
        "CLAUDE_CODE_ENTRYPOINT",
        "CLAUDE_CODE_SESSION_ATTENDED",
        *impostors.VARIABLES,
    )
    events = (
        "SessionStart",
        "UserPromptSubmit",
        "PermissionRequest",
        "Notification",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "StopFailure",
        "Interrupt",
        "SessionEnd",
    )

    def known_events(self) -> tuple[str, ...]:
        version = self._version()
        return tuple(event for event in self.events if version >= _SINCE.get(event, ()))

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        return tuple(event for event in super().required_events(mode) if event not in _SINCE)

    def protected_files(self) -> tuple[Path, ...]:
        return self.settings_file(), self.folder() / ".claude.json", Path.home() / ".claude.json"

    def protected_names(self) -> tuple[str, ...]:
        # Not all of .claude, which also holds worktrees, plans and memory.
        inside = ("settings.json", "settings.local.json", "hooks", "agents", "commands", "skills", "plugins")
        return (".mcp.json", *(f".claude/{name}" for name in inside))

    def _version(self) -> tuple[int, ...]:
        """The installed version, or () if it cannot be told."""
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            if program := shutil.which(self.command):
                said = subprocess.run(
                    [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10
                ).stdout
                if found := re.search(rb"(\d+)\.(\d+)\.(\d+)", said):
                    return tuple(map(int, found.groups()))
        return ()

    def note(self) -> str:
        return _AUTO_MODE

    def disowns(self, hook: HookCall, payload: Json) -> bool:
        return impostors.is_impostor(hook, payload)

    def caller(self, hook: HookCall) -> Process | None:
        pid = hook.env.get("CLAUDE_PID", "")
        return processes.identify(int(pid)) if pid.isdecimal() else super().caller(hook)

    def locate(self, hook: HookCall, report: Report) -> None:
        super().locate(hook, report)
        report.sole = True
        report.facts.project = hook.env.get("CLAUDE_PROJECT_DIR") or None
        if _is_headless(hook):
            report.facts.pane = None  # inherited from whatever started it

    def prompt_for(self, hook: HookCall, payload: Json) -> Prompt:
        if _is_headless(hook):
            return Prompt.NONE
        if subagent := text(payload, "agent_id"):
            # Only a foreground subagent's dialog shows while the hook runs.
            folder = text(payload, "transcript_path").removesuffix(".jsonl")
            about = jsonl.read_object(f"{folder}/subagents/agent-{subagent}.meta.json") or {}
            return Prompt.RACING if about.get("requestShape") == "foreground" else Prompt.HIDDEN
        return Prompt.RACING

    def is_traceless(self, tool: str, payload: Json) -> bool:
        # No `call-started` line is written for these, and they can run for long.
        return tool in ("WebFetch", "WebSearch") or bool(text(payload, "agent_id"))

    def is_forced(self, payload: Json) -> bool:
        return not payload.get("permission_suggestions")

    def finder(self) -> Finder:
        return ClaudeFinder(self)

    def transcripts(self) -> Iterator[Path]:
        return (self.folder() / "projects").rglob("*.jsonl")

    def spending(self) -> SpendReader:
        return transcript.read_spend

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record, self.tools.call)

    def mcp_config(self) -> McpConfig:
        folder = self.folder() if os.environ.get(self.folder_variable) else Path.home()
        return McpConfig(folder / ".claude.json", is_busy=True)

    def status_line(self) -> StatusLine:
        note = "Claude Code reports the quota only on a subscription, after a session's first reply."
        return StatusLine(self.settings_file(), note, needs_strict_json=True)

    def read_quota(self, payload: Json, now: float) -> Iterator[QuotaReading]:
        for key, name in _QUOTA_WINDOW_NAMES.items():
            window = table(table(payload, "rate_limits"), key)
            if isinstance(window.get("used_percentage"), int | float):
                resets_at = number(window, "resets_at") or timestamp(text(window, "resets_at"))
                yield QuotaReading(name, number(window, "used_percentage"), resets_at)
