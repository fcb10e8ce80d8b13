"""The evidence about one session.

Each slot keeps its newest event by the event's own time, so the order of arrival does not matter.
"""

from collections import deque
from dataclasses import dataclass, field, fields, replace
from typing import TypeVar

from sayso.core.events import HEARTBEATS, TURN_ENDS, TURN_MARKS, Call, Event, Facts, Kind, SessionKey, Source
from sayso.core.request import Request
from sayso.core.states import State

_FACTS = tuple(fact.name for fact in fields(Facts))
_REMEMBERED = 256
_NUDGE = 0.0005  # lines with the same time are set a little apart

K = TypeVar("K")
V = TypeVar("V")


def newer(old: Event | None, new: Event) -> Event:
    return new if old is None or new.order >= old.order else old


def remember(recent: dict[K, V], key: K, value: V, limit: int = _REMEMBERED) -> None:
    """Store a value, forgetting the oldest once there are too many."""
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]


@dataclass(eq=False)
class Session:
    key: SessionKey
    first_seen: float
    facts: Facts = field(default_factory=Facts)
    claimed_at: float = 0.0  # when its process last named it as the current session
    hooked_at: float = 0.0
    active_at: float = 0.0
    seen_at: float = 0.0
    answered_at: float = 0.0
    prompted_at: float = 0.0
    turns: int = 0  # how many were seen to begin

    opened: Event | None = None
    turn: Event | None = None
    turn_end: Event | None = None
    under_way: Event | None = None  # the newest sign of a turn in progress
    reply: Event | None = None
    heartbeat: Event | None = None
    prompt: Event | None = None
    dialogs: dict[str, Event] = field(default_factory=dict)  # prompts that name their call, by its id
    progress: Event | None = None  # the newest call to start or end
    made: dict[str, Event] = field(default_factory=dict)
    started: dict[str, float] = field(default_factory=dict)
    ended: dict[str, float] = field(default_factory=dict)
    subagents: dict[str, Event] = field(default_factory=dict)

    # Requests that wait on a person, whether Sayso still holds them or not.
    pending: list[Request] = field(default_factory=list)
    timeline: deque[tuple[float, State, Source]] = field(default_factory=lambda: deque(maxlen=12))
    _told_at: dict[str, float] = field(default_factory=dict)

    def learn(self, facts: Facts, at: float) -> None:
        for name in _FACTS:
            value = getattr(facts, name)
            if value is not None and at >= self._told_at.get(name, 0.0):
                setattr(self.facts, name, value)
                self._told_at[name] = at

    def apply(self, event: Event) -> None:
        kind = event.kind
        if kind is Kind.SEEN:
            self.seen_at = max(self.seen_at, event.at)
            return
        self.active_at = max(self.active_at, event.at)
        if kind in HEARTBEATS:
            self.heartbeat = newer(self.heartbeat, event)
        elif kind is Kind.OPENED:
            self.opened = newer(self.opened, event)
        elif kind is Kind.PROMPT_SHOWN and event.call.id:
            remember(self.dialogs, event.call.id, newer(self.dialogs.get(event.call.id), event))
        elif kind is Kind.PROMPT_SHOWN:
            self.prompt = newer(self.prompt, event)
        elif kind in (Kind.CALL_STARTED, Kind.CALL_ENDED):
            self.progress = newer(self.progress, event)
            times = self.ended if kind is Kind.CALL_ENDED else self.started
            remember(times, event.call.id, max(event.at, times.get(event.call.id, 0.0)))
        if kind in (Kind.CALL_MADE, Kind.CALL_STARTED) and event.call.tool:
            first = self.made.get(event.call.id)
            remember(self.made, event.call.id, event if first is None or event.at < first.at else first)
        if event.subagent:
            self._apply_to_subagent(event)
        elif kind in TURN_MARKS:
            self._apply_to_turn(event)

    def _apply_to_subagent(self, event: Event) -> None:
        if event.kind in TURN_ENDS:
            event = replace(event, kind=Kind.SUBAGENT_ENDED, text="")
        if event.kind in TURN_MARKS or event.kind in (Kind.SUBAGENT_STARTED, Kind.SUBAGENT_ENDED):
            remember(self.subagents, event.subagent, newer(self.subagents.get(event.subagent), event))

    def _apply_to_turn(self, event: Event) -> None:
        if event.kind is Kind.TURN_STARTED and event.at > self.prompted_at:
            # Several sources tell of one prompt, so only one that follows a turn's end is new.
            ended = self.turn_end.at if self.turn_end else 0.0
            self.turns += self.prompted_at <= ended <= event.at
            self.prompted_at = event.at
        self.turn = newer(self.turn, event)
        if event.kind in TURN_ENDS:
            self.turn_end = newer(self.turn_end, event)
            if event.text:
                self.reply = newer(self.reply, event)
        else:
            self.under_way = newer(self.under_way, event)

    def call(self, event: Event) -> Call:
        """The whole call, for an event that may name only its id."""
        made = self.made.get(event.call.id)
        return made.call if made else event.call

    def live_subagents(self) -> set[str]:
        # An agent is not idle while its subagents run, and none outlives the process.
        idle_at = self.heartbeat.at if self.heartbeat and self.heartbeat.kind is Kind.HEARTBEAT_IDLE else 0.0
        return {
            name
            for name, last in self.subagents.items()
            if last.kind is not Kind.SUBAGENT_ENDED and last.at >= idle_at and not self.is_history(last)
        }

    def open_calls(self) -> list[Event]:
        """Calls with no result yet, oldest first. A turn's end takes its calls with it."""
        live = self.live_subagents()
        floor = self.turn_end.at if self.turn_end else 0.0
        calls = (
            event
            for call_id, event in self.made.items()
            if call_id not in self.ended and (event.subagent in live if event.subagent else event.at > floor)
            if not self.is_history(event)
        )
        return sorted(calls, key=lambda event: (event.at, event.call.id))

    @property
    def born(self) -> float:
        return self.facts.process.started if self.facts.process else 0.0

    def is_history(self, event: Event) -> bool:
        """Whether it came before the process that resumed the session."""
        # Some agents write whole seconds, and are given a prompt in their first.
        is_rounded = event.at % 1 < _NUDGE
        return event.at + 1 <= self.born if is_rounded else event.at < self.born
