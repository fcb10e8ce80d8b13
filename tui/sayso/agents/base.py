"""What an agent's adapter provides. Few members are required; the rest have defaults."""

import os
import shutil
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple, Protocol

from sayso.core.events import Event, Facts, Process, Report, SessionKey
from sayso.core.jsonio import Json
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision
from sayso.core.usage import Limit, Spend
from sayso.fileedit.files import Edits
from sayso.system import jsonl, processes
from sayso.tmux.server import socket_of

SpendReader = Callable[[Json], Iterator[Spend | Limit]]


@dataclass(frozen=True, slots=True)
class HookCall:
    """The relay's header."""

    agent: str
    event: str
    asks: bool
    pid: int
    at: float
    env: Mapping[str, str]
    oversize: bool = False
    resume: str = ""  # what an earlier hub gave it to come back with
    listens: bool = False  # a plugin waits for a message to its session


@dataclass(frozen=True, slots=True)
class Presence:
    """A live session, found without hooks."""

    report: Report
    # The transcripts of its subagents that may be running, by subagent.
    children: Mapping[str, str] = field(default_factory=dict)


class Finder(Protocol):
    """One with `is_complete = True` vouches that a session that it does not find is over."""

    def find(self) -> list[Presence]:
        """Every live session. It is called at every poll, so it keeps what it has read."""


@dataclass(frozen=True, slots=True)
class Concern:
    """Something that keeps installed hooks from working."""

    status: str
    advice: str


@dataclass(frozen=True, slots=True)
class Site:
    """Where Sayso lives on this machine."""

    launcher: Path
    socket: Path
    data: Path  # for files of Sayso's that an agent loads
    store: Path  # backups and receipts


@dataclass(frozen=True, slots=True)
class Installed:
    concern: Concern | None = None
    commands: tuple[str, ...] = ()  # the shell commands that the agent runs as hooks


@dataclass(frozen=True, slots=True)
class McpConfig:
    """Where an agent lists its MCP servers."""

    path: Path  # JSON, or TOML if its name ends in .toml
    key: str = "mcpServers"
    is_busy: bool = False  # the agent rewrites the file all the time


@dataclass(frozen=True, slots=True)
class StatusLine:
    """An agent's `statusLine` setting, whose command is given the agent's quota windows."""

    path: Path  # the JSON file that holds the setting
    note: str  # shown once the quota tap is on
    needs_strict_json: bool = False  # the agent ignores the file while it has comments
    can_be_disabled: bool = False  # the agent obeys `"enabled": false` in the setting
    # Added to the setting when the user has no command of their own.
    extra_settings: Mapping[str, object] = field(default_factory=dict)


class QuotaReading(NamedTuple):
    """A quota window, as a status-line payload gives it."""

    name: str
    used_percent: float
    resets_at: float  # 0 if unknown


class Port(Protocol):
    """The hub, as an agent's own channel sees it."""

    @property
    def mode(self) -> Mode: ...
    def sessions(self) -> Mapping[SessionKey, Facts]: ...
    def hear(self, report: Report) -> None: ...
    def notice(self, text: str) -> None: ...

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until it holds. It is tried after every change to the board, and after every poll."""

    async def ask(self, report: Report, ask: Ask) -> Decision | None:
        """Wait for an answer. Cancel the wait when the request is settled elsewhere."""

    def inbox(self, key: SessionKey, send: Callable[[str], Awaitable[None]]) -> AbstractContextManager[None]:
        """While this is entered, messages for the session go to `send`, which may raise OSError."""


class Ability(StrEnum):
    APPROVALS = auto()
    ALWAYS = auto()
    EDITS = auto()
    QUESTIONS = auto()
    PLANS = auto()
    TOKENS = auto()


class Agent:
    name: str
    title: str
    command: str = ""
    folder_name: str
    folder_variable: str = ""
    tested_with: str = ""  # empty for an agent that is known from documentation only
    modes: tuple[Mode, ...] = ()  # besides off
    settings_name = "settings.json"
    abilities: tuple[Ability, ...] = ()
    reloads_hooks = False
    variables: tuple[str, ...] = ()  # what its hooks pass on of their environment. Never a secret
    has_channel = False
    # Whether a pasted message is known to be safe at its idle prompt.
    takes_pastes = False
    prompt_marks = "❯›>"  # what its input box starts with
    placeholders: tuple[str, ...] = ("Type your message",)  # what an empty one says, unless that is dim
    # Bytes that mark transcript lines with facts, for when those lie far from the end.
    fact_markers: tuple[bytes, ...] = ()
    # Only lines with one of these are parsed when tokens are counted.
    spend_markers: tuple[bytes, ...] = (b'"usage"',)
    # Bytes that mark the transcript lines from which `spending` reads quota windows, if it does.
    quota_marker: bytes | None = None

    @property
    def label(self) -> str:
        return self.title if self.tested_with else f"{self.title} (from documentation)"

    @property
    def default_mode(self) -> Mode:
        return Mode.APPROVE if Mode.APPROVE in self.modes else Mode.WATCH

    def folder(self) -> Path:
        override = os.environ.get(self.folder_variable, "")
        return (
            Path(os.path.abspath(os.path.expanduser(override)))
            if override
            else Path.home() / self.folder_name
        )

    def found(self) -> bool:
        return self.folder().is_dir() or bool(self.command and shutil.which(self.command))

    # Installing

    def settings_file(self) -> Path:
        return self.folder() / self.settings_name

    def protected_files(self) -> tuple[Path, ...]:
        """The files that decide what the agent may do. A change to one gets a risk label."""
        return (self.settings_file(),)

    def protected_names(self) -> tuple[str, ...]:
        """The same, for names inside a project."""
        return (self.folder_name,)

    def plan(self, path: Path, mode: Mode, site: Site) -> Edits:
        """What puts the agent in this mode. It writes nothing. Raises SettingsError."""
        raise NotImplementedError

    def inspect(self, path: Path, mode: Mode, site: Site) -> Installed | None:
        """None if nothing of Sayso's is there. Raises SettingsError."""
        raise NotImplementedError

    def incomplete(self) -> Concern:
        advice = f"Part of the hook is missing or out of date. `sayso hooks enable {self.name}` restores it."
        return Concern("incomplete", advice)

    def note(self) -> str:
        """What to know about this agent once its hooks are on."""
        return ""

    def leftovers(self) -> str:
        """What stays behind after removal because only the agent may write it."""
        return ""

    # Hooks

    def disowns(self, hook: HookCall, payload: Json) -> bool:
        """Whether another program ran this agent's entry. Such a call is dropped without a word."""
        return False

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        """What a hook call says. None if it names no session."""
        return None

    def caller(self, hook: HookCall) -> Process | None:
        return processes.hook_caller(hook.pid, self.command or self.name)

    def locate(self, hook: HookCall, report: Report) -> None:
        """Fill in the session's process and pane."""
        facts = report.facts
        facts.process = self.caller(hook)
        facts.pane = hook.env.get("TMUX_PANE") or None
        facts.tmux = socket_of(hook.env.get("TMUX", ""))

    def encode(self, ask: Ask, decision: Decision) -> bytes:
        """The hook's output for an answer. Empty means the entry's neutral output."""
        raise NotImplementedError

    def encode_asking(self, ask: Ask) -> bytes:
        """The output that makes the agent ask about a call at the gate."""
        raise NotImplementedError

    async def run_channel(self, port: Port) -> None:
        """Follow the agent's own channel until cancelled. It runs only while the agent is turned on."""

    # Files

    def finder(self) -> Finder | None:
        return None

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        """What one line of a transcript says."""
        return iter(())

    def infer(self, calls: Sequence[Event], facts: Facts, now: float) -> Iterable[Event]:
        """What the agent's process shows about calls that are not known to have started."""
        return ()

    def transcripts(self) -> Iterator[Path]:
        """Every transcript, old ones too."""
        return iter(())

    def transcripts_of(self, main: Path) -> Iterator[Path]:
        """One session's transcripts: its own, and its subagents'."""
        return iter((main, *transcripts_under(main.parent / main.stem / "subagents")))

    def spending(self) -> SpendReader:
        """A reader for one transcript, which is given its lines in order."""
        return lambda record: iter(())

    def stored_spends(self, session_id: str | None = None) -> Iterator[Spend]:
        """Tokens that are kept elsewhere than in lines of JSON: of one session, or of all."""
        return iter(())

    # Add-ons

    def mcp_config(self) -> McpConfig | None:
        """Where `sayso mcp add` lists Sayso's server. None if it does not support this agent."""
        return None

    def status_line(self) -> StatusLine | None:
        """The setting that `sayso quota enable` taps. None if it does not support this agent."""
        return None

    def read_quota(self, payload: Json, now: float) -> Iterator[QuotaReading]:
        """The quota windows in what the agent passes to its status-line command."""
        return iter(())


def transcripts_under(folder: Path) -> Iterator[Path]:
    """For a folder that a payload names, which may be no possible path. `glob` would raise."""
    return (Path(file.path) for file in jsonl.entries(folder) if file.name.endswith(".jsonl"))


def timestamp(text: str) -> float:
    """Seconds since the epoch from an ISO time, or 0."""
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        return 0.0
