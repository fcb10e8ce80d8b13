"""What a view is told: plain data, the same in this process and across a socket."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePath
from typing import TypedDict

from sayso.core.events import Source
from sayso.core.request import Offer, Outcome, Prompt
from sayso.core.risk_label import Risk
from sayso.core.states import State, most_urgent
from sayso.core.typed_json import Integer, Number
from sayso.protocol.alerts import AlertState
from sayso.protocol.quota import QuotaWindow


def on_host(host: str | None, name: str) -> str:
    return f"{host}:{name}" if host else name


def project_name(folder: str) -> str:
    return PurePath(folder).name or folder or "?"


class SessionAddress(TypedDict):
    """The arguments by which a command names a session."""

    agent: str
    session_id: str
    host: str | None


@dataclass(frozen=True, slots=True)
class SessionView:
    agent: str
    session_id: str
    state: State
    source: Source
    since: Number
    cwd: str
    project: str
    pid: Integer | None
    started: Number
    pane: str | None
    title: str
    mode: str
    activity: str
    blocked: bool
    held: Integer  # how many of its requests can be answered here
    turn_ended: bool
    new_reply: bool
    subagents: Integer
    hooked: bool
    tmux: str | None = None
    host: str | None = None  # for a session on another machine
    cut_off: bool = False  # its host cannot be heard, and this is the last that was known

    @property
    def address(self) -> SessionAddress:
        return {"agent": self.agent, "session_id": self.session_id, "host": self.host}

    @property
    def key(self) -> str:
        return on_host(self.host, f"{self.agent}:{self.session_id}")


@dataclass(frozen=True, slots=True)
class RequestView:
    id: str
    agent: str
    session_id: str
    project: str
    cwd: str
    kind: str
    tool: str
    summary: str
    subagent: str
    prompt: Prompt
    opened: Number
    deadline: Number | None  # on the hub's monotonic clock
    may_be_settled: bool
    risks: tuple[Risk, ...]
    offers: tuple[Offer, ...]
    host: str | None = None

    @property
    def session_key(self) -> str:
        return on_host(self.host, f"{self.agent}:{self.session_id}")


@dataclass(frozen=True, slots=True)
class EndingView:
    id: str
    outcome: Outcome
    by: str
    why: str


@dataclass(frozen=True, slots=True)
class Notice:
    at: Number
    text: str


class Delivery(StrEnum):
    QUEUED = "queued"
    SENDING = "sending"
    ARRIVED = "arrived"
    UNCONFIRMED = "not confirmed"
    FAILED = "not sent"


@dataclass(frozen=True, slots=True)
class MessageView:
    id: str
    session_key: str
    text: str
    state: Delivery
    why: str = ""

    @property
    def is_pending(self) -> bool:
        return self.state in (Delivery.QUEUED, Delivery.SENDING)


@dataclass(frozen=True, slots=True)
class HostView:
    name: str
    up: bool = False
    passing: bool = False  # it was named on the command line, not in the config
    problem: str = ""  # empty while the first attempt runs


@dataclass(frozen=True, slots=True)
class Snapshot:
    sessions: tuple[SessionView, ...] = ()
    requests: tuple[RequestView, ...] = ()
    endings: tuple[EndingView, ...] = ()
    notices: tuple[Notice, ...] = ()
    last_hook: dict[str, Number] = field(default_factory=dict)
    wait: Number | None = None
    rules_version: Integer = 0
    messages: tuple[MessageView, ...] = ()
    hosts: tuple[HostView, ...] = ()
    alerts: AlertState = field(default_factory=AlertState)
    quota: tuple[QuotaWindow, ...] = ()
    # The hub's clocks when this was made. Views count from these, so their own need not agree.
    wall: Number = field(default=0.0, compare=False)
    monotonic: Number = field(default=0.0, compare=False)

    @property
    def state(self) -> State:
        return most_urgent(session.state for session in self.sessions if not session.cut_off)
