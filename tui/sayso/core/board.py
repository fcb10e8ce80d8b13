"""All sessions and open requests. Every request ends exactly once, through `_end`."""

import math
from collections import deque
from collections.abc import Callable
from typing import Protocol

from sayso.core.events import Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.request import Decision, Ending, Outcome, Request, hold_for
from sayso.core.session import Session, remember
from sayso.core.session_state import Reading, read
from sayso.core.settlement import Settler
from sayso.core.states import State

# With no process to watch, only silence says that a session is gone.
_FORGET_UNWATCHED_AFTER = 3600
_MOST_RELEASED_WAITS = 64


class Clock(Protocol):
    def time(self) -> float: ...
    def monotonic(self) -> float: ...


class Board:
    def __init__(self, clock: Clock, wait: float, on_end: Callable[[Ending], None]) -> None:
        self.clock = clock
        self.wait = wait
        self.started = clock.time()
        self.sessions: dict[SessionKey, Session] = {}
        self.requests: dict[str, Request] = {}
        self.endings: deque[Ending] = deque(maxlen=64)
        self.last_hook: dict[str, float] = {}  # by agent
        self._on_end = on_end
        self._settlers: dict[SessionKey, Settler] = {}
        self._closed: dict[SessionKey, tuple[float, Process | None]] = {}

    def report(self, report: Report) -> Session | None:
        """Take in news. Returns the session, unless the news is of one that is over."""
        if report.source is Source.HOOK:
            self.last_hook[report.key.agent] = report.at
        if any(event.kind is Kind.CLOSED for event in report.events):
            self._close_by(report)
            return None
        session = self._admit(report)
        if session is None:
            return None
        session.learn(report.facts, report.at)
        if report.source is Source.HOOK:
            session.hooked_at = max(session.hooked_at, report.at)
        for event in report.events:
            session.apply(event)
            self._settle(self._settlers[session.key].by_event(event), expect_call=False)
        self.reading(session)
        return session

    def _close_by(self, report: Report) -> None:
        session, process = self.sessions.get(report.key), report.facts.process
        if session is None:
            remember(self._closed, report.key, (report.at, process))
            return
        is_its_process = process in (None, session.facts.process) or session.facts.process is None
        if is_its_process and not (session.opened and session.opened.at > report.at):
            self._close(session, report.at, "the session ended")

    def _admit(self, report: Report) -> Session | None:
        session, process = self.sessions.get(report.key), report.facts.process
        if session is None:
            closed_at, closed_in = self._closed.get(report.key, (-math.inf, None))
            late = report.at <= closed_at and (process is None or closed_in in (None, process))
            # Only a sign of life opens a row; a transcript outlives its session.
            if late or report.source in (Source.TRANSCRIPT, Source.USER):
                return None
        rivals = [
            other
            for other in (self.sessions.values() if report.sole and process else ())
            if other.facts.process == process and other.key.agent == report.key.agent and other is not session
        ]
        if any(rival.claimed_at > report.at for rival in rivals):
            return session
        if session is None:
            # A replacement keeps its predecessor's place on the board.
            first_seen = min((rival.first_seen for rival in rivals), default=self.clock.time())
            session = self.sessions[report.key] = Session(report.key, first_seen)
            self._settlers[report.key] = Settler(session)
        for rival in rivals:
            self._close(rival, report.at, "a new session replaced it")
        if report.sole:
            session.claimed_at = max(session.claimed_at, report.at)
        return session

    def _close(self, session: Session, at: float, why: str) -> None:
        for wait in list(session.pending):
            if wait.held:
                self._end(Ending(wait, Outcome.SETTLED, "agent", why))
        del self.sessions[session.key], self._settlers[session.key]
        remember(self._closed, session.key, (at, session.facts.process))

    def vanished(self, key: SessionKey, process: Process | None) -> None:
        """The files that showed a session to be live are gone."""
        session = self.sessions.get(key)
        if session and session.facts.process == process:
            self._close(session, self.clock.time(), "the session ended")

    def process_ended(self, process: Process) -> None:
        for session in list(self.sessions.values()):
            if session.facts.process == process:
                self._close(session, self.clock.time(), "the agent has exited")

    def open(self, request: Request) -> None:
        """Queue a request of a session that is on the board."""
        session = self.sessions[request.session]
        self.requests[request.id] = request
        # A subagent's folder will do until another is known.
        session.learn(Facts(cwd=request.ask.cwd or None), 0.0)
        session.pending.append(request)
        if self._settlers[session.key].came_too_late(request):
            self._settle([request], expect_call=False)

    def deadline(self, request: Request) -> float:
        facts = self.sessions[request.session].facts
        wait = min(self.wait, request.ask.longest_hold)
        return request.opened + hold_for(request.prompt, wait, bool(facts.pane and facts.tmux))

    def answer(self, request: Request, decision: Decision, by: str, rules: tuple[str, ...] = ()) -> None:
        session = self.sessions[request.session]
        session.answered_at = self.clock.time()
        self._settlers[session.key].expect_call(request)
        self._end(
            Ending(request, Outcome.ALLOWED if decision.allow else Outcome.DENIED, by, "", decision, rules)
        )

    def release(self, request: Request, by: str, why: str = "", *, expired: bool = False) -> None:
        """Give the request back with no decision. The session stays blocked, on the agent's own prompt."""
        self._end(Ending(request, Outcome.EXPIRED if expired else Outcome.HANDED_BACK, by, why))
        waits = self.sessions[request.session].pending
        if request.ask.prompt.follows_release and len(waits) < _MOST_RELEASED_WAITS:
            if request.shown_at is None:
                request.shown_at = self.clock.time()
            waits.append(request)

    def abandon(self, request: Request) -> None:
        """The hook has gone away."""
        self._settlers[request.session].expect_call(request)
        self._end(Ending(request, Outcome.SETTLED, "agent", "the agent withdrew it"))

    def _settle(self, settled: list[Request], *, expect_call: bool) -> None:
        for request in settled:
            if expect_call:
                self._settlers[request.session].expect_call(request)
            if request.held:
                self._end(
                    Ending(request, Outcome.SETTLED, "agent", "it was answered in the agent's own pane")
                )
            else:
                self.sessions[request.session].pending.remove(request)

    def _end(self, ending: Ending) -> None:
        request = self.requests.pop(ending.request.id)
        request.held = False
        self.sessions[request.session].pending.remove(request)
        self.endings.append(ending)
        self._on_end(ending)

    def tick(self) -> None:
        """Let time pass. Call it right after reading the heartbeats, since it trusts them as current."""
        now = self.clock.time()
        for session in list(self.sessions.values()):
            if session.pending:
                self._settle(self._settlers[session.key].by_pulse(now), expect_call=True)
                self._settlers[session.key].weigh_doubt()
            elif session.facts.process is None and self._is_forgotten(session, now):
                self._close(session, session.active_at, "")

    def expire(self, request: Request) -> None:
        if request.held and self.clock.monotonic() >= self.deadline(request):
            self.release(request, "timer", expired=True)

    def start_afresh(self, why: str) -> None:
        for request in list(self.requests.values()):
            self.release(request, "sayso", why)
        for known in (self.sessions, self._settlers, self._closed):
            known.clear()
        self.started = self.clock.time()

    def set_wait(self, wait: float) -> None:
        self.wait = wait
        for request in list(self.requests.values()):
            self.expire(request)

    def _is_forgotten(self, session: Session, now: float) -> bool:
        silence = now - (max(session.active_at, session.hooked_at) or session.first_seen)
        return silence > _FORGET_UNWATCHED_AFTER and read(session, now).state is State.IDLE

    def reading(self, session: Session) -> Reading:
        """The session's state now, noted in its timeline if it is new."""
        reading = read(session, self.clock.time())
        timeline = session.timeline
        if not timeline:
            timeline.append((reading.since, reading.state, reading.source))
        elif timeline[-1][1] is not reading.state:
            at = reading.since if reading.since > timeline[-1][0] else self.clock.time()
            timeline.append((at, reading.state, reading.source))
        return reading
