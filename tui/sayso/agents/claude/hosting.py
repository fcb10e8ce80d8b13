"""How a Claude Code process is hosted, which decides whether a person can be asked, and where.

Its variables alone do not tell: a worker, a teammate and a headless run are all "unattended", and a headless
run inherits the job's folder from the worker that started it.
"""

import itertools
import time
from enum import Enum, auto
from pathlib import PurePath
from typing import NamedTuple

from sayso.agents.base import HookCall
from sayso.core.events import Process
from sayso.core.jsonio import Json, text
from sayso.system import jsonl, namespaces, process_scan, processes

VARIABLES = ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_JOB_DIR")
_PROGRAM_OPTIONS = ("-p", "--print", "--input-format", "--output-format")
_APP_ENTRYPOINTS = ("claude-vscode", "claude-desktop")
_AGENTS_VIEW_COMMANDS = ("agents", "attach")
# The heartbeat says "waiting" within this time of the question going to the program.
_HEARTBEAT_LAG = 0.3
_CHECK_INTERVAL = 0.05


class Hosting(Enum):
    """What runs a session."""

    TERMINAL = auto()
    WORKER = auto()  # Claude Code's daemon, to which any terminal can attach
    EMBEDDED = auto()  # a program that takes its requests, such as an editor
    HEADLESS = auto()  # a program or a script that takes none


class Subcommand(NamedTuple):
    """The first words of a command line, as in `claude attach 3bd892f1`."""

    name: str = ""
    argument: str = ""


class Caller(NamedTuple):
    """A hook call, and the Claude Code that made it."""

    hook: HookCall
    payload: Json
    process: Process | None

    def hosting(self) -> Hosting:
        if self._prompt_tool():
            return Hosting.EMBEDDED
        if self._has_own_terminal():
            return Hosting.TERMINAL
        if heartbeat := self._heartbeat():
            return Hosting.WORKER if is_worker(heartbeat) else Hosting.HEADLESS
        is_job = "CLAUDE_JOB_DIR" in self.hook.env and not self._entrypoint().startswith("sdk")
        return Hosting.WORKER if is_job and not is_run_by_program(self.process) else Hosting.HEADLESS

    def is_attended(self) -> bool:
        """Whether Claude Code itself says that a person is at the session."""
        if attended := self.hook.env.get("CLAUDE_CODE_SESSION_ATTENDED"):
            return attended != "0"
        return not self._entrypoint().startswith("sdk")

    def is_in_own_pane(self) -> bool:
        """If not, any pane in its environment is inherited from whatever started it."""
        if self._entrypoint() in _APP_ENTRYPOINTS or self._prompt_tool():
            return False
        return self._has_own_terminal()

    def has_no_session(self) -> bool:
        """Whether the hook is a spare worker's, or the agents view's, which reports on other sessions."""
        if self.hook.event == "SessionStart":
            return not self.is_attended() and not is_session(self._heartbeat())
        if self.hook.event != "Notification":
            return False
        return subcommand(self.process).name in _AGENTS_VIEW_COMMANDS or not is_session(self._heartbeat())

    def program_has_answered(self) -> bool:
        """Whether the program that embeds it answered before the hook began. It may block for a moment."""
        if self._prompt_tool() != "stdio":
            return False  # the heartbeat does not wait for an MCP tool
        deadline = time.monotonic() + _HEARTBEAT_LAG
        while text(self._heartbeat(), "status") in ("busy", "idle"):
            if time.monotonic() > deadline:
                return True
            time.sleep(_CHECK_INTERVAL)
        return False

    def _has_own_terminal(self) -> bool:
        return self.is_attended() or process_scan.has_option(self.process, "--team-name")

    def _entrypoint(self) -> str:
        return self.hook.env.get("CLAUDE_CODE_ENTRYPOINT", "")

    def _prompt_tool(self) -> str:
        if self.process is None:
            return ""
        words = processes.arguments(self.process.pid)
        if process_scan.option_value(words, "--permission-prompts") == "none":
            return ""
        return process_scan.option_value(words, "--permission-prompt-tool") or ""

    def _heartbeat(self) -> Json:
        """The session's own heartbeat, in the same account as its transcript. Empty if there is none."""
        if self.process is None:
            return {}
        projects = PurePath(text(self.payload, "transcript_path")).parent.parent
        pid = namespaces.inner_pid(self.process.pid) or self.process.pid
        heartbeat = jsonl.read_object(f"{projects.parent}/sessions/{pid}.json") or {}
        return heartbeat if heartbeat.get("sessionId") == self.payload.get("session_id") else {}


def is_worker(heartbeat: Json) -> bool:
    return text(heartbeat, "kind") == "bg"


def is_session(heartbeat: Json) -> bool:
    """A spare worker has no session yet, and a parked process has handed its own to a worker."""
    return not (heartbeat.get("spare") or heartbeat.get("parkedJobId"))


def is_run_by_program(process: Process | None) -> bool:
    """Whether it takes its messages from a pipe or its arguments, and has no input box."""
    return process_scan.has_option(process, *_PROGRAM_OPTIONS)


def subcommand(process: Process | None) -> Subcommand:
    words = processes.arguments(process.pid) if process else []
    # Where Node runs it, the script's path comes first.
    rest = list(itertools.dropwhile(lambda word: "/" in word, words[1:]))
    return Subcommand(*rest[:2])
