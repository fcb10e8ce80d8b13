"""A request: what is asked, how long it is held, and how it can end."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TYPE_CHECKING

from sayso.core.actions import Action
from sayso.core.events import Call, Event, Process, SessionKey
from sayso.core.risk_label import Risk

if TYPE_CHECKING:
    from sayso.policy import rules

BRIEF_HOLD = 25.0
LONGEST_HIDDEN_HOLD = 3600.0


class Prompt(StrEnum):
    """What the agent's own prompt does while Sayso holds the request."""

    RACING = auto()  # shows at the same time, and the first answer wins
    HIDDEN = auto()  # shows only once the hook returns
    BRIEF = auto()  # the same, and the agent gives up after 30 s
    NONE = auto()  # no person will be asked
    GATE = auto()  # the agent would not have asked; with no answer, Sayso makes it ask
    SOFT_GATE = auto()  # the same, but it cannot be made to ask, so the call goes ahead

    @property
    def is_gate(self) -> bool:
        return self in (Prompt.GATE, Prompt.SOFT_GATE)

    @property
    def is_hidden(self) -> bool:
        return self in (Prompt.HIDDEN, Prompt.BRIEF)

    @property
    def follows_release(self) -> bool:
        """Whether a person is asked once Sayso lets go."""
        return self not in (Prompt.NONE, Prompt.SOFT_GATE)


def hold_for(prompt: Prompt, wait: float, pane_known: bool) -> float:
    """How long a request is held. Only one that hides nothing may be held without limit."""
    limit = {
        Prompt.RACING: math.inf,
        # With a known pane, it is handed back when the user gets there.
        Prompt.HIDDEN: LONGEST_HIDDEN_HOLD if pane_known else BRIEF_HOLD,
        Prompt.BRIEF: BRIEF_HOLD,
        Prompt.NONE: 0.0,
    }.get(prompt, LONGEST_HIDDEN_HOLD)
    return min(wait, limit)


class Outcome(StrEnum):
    ALLOWED = "allowed"
    DENIED = "denied"
    EXPIRED = "expired"
    HANDED_BACK = "handed back"
    SETTLED = "settled elsewhere"
    OUT_OF_REACH = "out of reach"  # only to a view: its hub cannot be heard, and it may still be open


class Offer(StrEnum):
    """What an agent takes beyond a plain allow."""

    DENY = auto()  # follows from `Ask.can_deny`
    REASON = auto()
    STOP = auto()
    EDIT = auto()
    ACCEPT_EDITS = auto()


@dataclass(frozen=True, slots=True)
class Grant:
    """The agent's own "always": what it would do, in words, and the adapter's data to make it."""

    effects: tuple[str, ...]
    data: object = None


@dataclass(frozen=True, slots=True)
class Ask:
    """A request as an adapter reads it."""

    call: Call
    action: Action
    input: Mapping[str, object]
    prompt: Prompt
    cwd: str = ""
    subagent: str = ""
    subagent_name: str = ""
    # Its approval in the agent's pane leaves no trace of its own until the call ends.
    traceless: bool = False
    offers: frozenset[Offer] = frozenset({Offer.REASON})
    can_deny: bool = True
    grant: Grant | None = None
    # One of the agent's own rules says to ask, so no rule of Sayso's may allow it.
    forced: bool = False
    at_gate: bool = False  # it comes before the agent's own rules
    longest_hold: float = math.inf  # for an agent that stops listening without ending the hook


@dataclass(frozen=True, slots=True)
class Decision:
    allow: bool
    reason: str = ""
    stop: bool = False
    command: str | None = None  # to run in place of the one that was asked for
    answers: tuple[tuple[str, ...], ...] = ()  # for each question; none means skipped
    grant: bool = False
    accept_edits: bool = False


@dataclass(eq=False, slots=True)
class Request:
    id: str
    session: SessionKey
    ask: Ask
    project: str
    process: Process | None
    at: float  # wall clock, to compare with the agent's files
    opened: float  # monotonic, for the deadline
    risks: tuple[Risk, ...] = ()
    for_rules: "rules.Query | None" = None  # None for questions and plans
    held: bool = True
    shown_at: float | None = None  # since when the agent's own prompt shows
    doubted: bool = False  # a call went ahead that may have been this one
    may_be_settled: bool = False
    dialog: Event | None = None  # the heartbeat that its dialog was seen under

    def __post_init__(self) -> None:
        if self.ask.prompt is Prompt.RACING:
            self.shown_at = self.at

    @property
    def offers(self) -> frozenset[Offer]:
        # If the call was approved in the agent's pane, a stop would abort it.
        offers = self.ask.offers - {Offer.STOP} if self.may_be_settled else self.ask.offers
        return offers | {Offer.DENY} if self.ask.can_deny else offers - {Offer.DENY, Offer.REASON}

    @property
    def prompt(self) -> Prompt:
        return Prompt.RACING if self.shown_at is not None else self.ask.prompt


@dataclass(frozen=True, slots=True)
class Ending:
    request: Request
    outcome: Outcome
    by: str  # who or what ended it: "key", "cli", "timer", "agent", ...
    why: str = ""
    decision: Decision | None = None
    rules: tuple[str, ...] = ()

    @property
    def makes_agent_ask(self) -> bool:
        """A gate that got no answer in time. Clean-up is no decision at all, even for a gate."""
        let_go = self.outcome in (Outcome.EXPIRED, Outcome.HANDED_BACK) and self.by != "sayso"
        return let_go and self.request.ask.prompt is Prompt.GATE
