"""One round of reading heartbeats, transcripts and processes. It runs in a thread, on copies."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sayso.agents import AGENTS
from sayso.agents.base import Presence
from sayso.core import participants
from sayso.core.board import Board
from sayso.core.events import TURN_ENDS, Event, Facts, Process, Report, SessionKey, Source
from sayso.core.session import Session
from sayso.hub.polling.account_finders import AccountFinders
from sayso.hub.polling.disabled_hooks import DisabledHooks
from sayso.hub.polling.first_messages import FirstMessages
from sayso.hub.polling.pane_finder import PaneFinder
from sayso.hub.polling.transcript_tail import TranscriptTail
from sayso.system import processes

# A finder sees a new session within this time of its first hook.
_FINDER_LAG = 1.0
_MAIN_AGENT = ""  # in place of a subagent's name


@dataclass(frozen=True, slots=True)
class TrackedSession:
    """What the observer needs to know of a session on the board."""

    facts: Facts
    processes: frozenset[Process | None]
    unstarted_calls: list[Event]
    sole: bool  # its process runs no other session
    at_rest: bool  # no turn runs, and no request is pending


class _Claim(NamedTuple):
    """Each process with a heartbeat of its own is followed apart. Other finders give a session one claim."""

    key: SessionKey
    process: Process | None


class ObserverFault(NamedTuple):
    """An exception in one agent's code, which did not stop the round."""

    where: str
    error: Exception


@dataclass(slots=True)
class Findings:
    """What one round found."""

    dead: set[Process] = field(default_factory=set)
    vanished: list[Report] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    faults: list[ObserverFault] = field(default_factory=list)

    def apply_to(self, board: Board) -> None:
        for process in self.dead:
            board.process_ended(process)
        for report in self.reports:
            board.report(report)
        for report in self.vanished:
            board.vanished(report.key, report.facts.process)
        board.tick()


def tracked_sessions(board: Board) -> dict[SessionKey, TrackedSession]:
    return {key: _copy(session) for key, session in board.sessions.items()}


def _copy(session: Session) -> TrackedSession:
    is_in_turn = session.turn is not None and session.turn.kind not in TURN_ENDS
    return TrackedSession(
        facts=replace(session.facts),
        processes=frozenset({session.facts.process, *session.participants}),
        unstarted_calls=session.unstarted_calls(),
        sole=session.claimed_at > 0,
        at_rest=not session.pending and not is_in_turn,
    )


def _claim_of(report: Report) -> _Claim:
    return _Claim(report.key, report.facts.process if participants.is_own_file(report) else None)


class Observer:
    """Remembers the last round, so that it reports only what has changed."""

    def __init__(self) -> None:
        self._finders = AccountFinders()
        self._disabled_hooks = DisabledHooks()
        self._claims: dict[_Claim, Presence] = {}
        self._present: dict[SessionKey, Presence] = {}  # the latest claim to each
        self._missing_since: dict[SessionKey, float] = {}
        self._is_first_round = True
        self._panes = PaneFinder()
        self._first_messages = FirstMessages()
        self._tails: dict[SessionKey, dict[str, TranscriptTail]] = {}

    def observe(self, tracked: dict[SessionKey, TrackedSession]) -> Findings:
        findings = Findings()
        before = self._claims
        found = self._find_sessions(findings)
        self._claims = {_claim_of(presence.report): presence for presence in found}
        self._present = {presence.report.key: presence for presence in found}

        findings.vanished = [old.report for claim, old in before.items() if self._has_vanished(claim)]
        findings.vanished += self._never_found(tracked)
        for claim, presence in self._claims.items():
            is_known = claim.key in tracked and claim in before and before[claim].report == presence.report
            if not is_known:
                findings.reports.append(presence.report)
        findings.reports += self._panes.changes(self._present, tracked.keys())
        findings.reports += self._disabled_hooks.changes({key: each.facts for key, each in tracked.items()})
        findings.dead = self._dead_processes(tracked)

        # A session that is not on the board has lost its evidence, so its files are read afresh.
        self._tails = {key: tails for key, tails in self._tails.items() if key in tracked}
        self._first_messages.keep_only({key for key, session in tracked.items() if not session.facts.title})
        for key in self._present.keys() | tracked.keys():
            try:
                findings.reports += self._read_transcripts(key, tracked.get(key))
            except Exception as error:
                findings.faults.append(ObserverFault(f"{key.agent} transcript", error))
        self._is_first_round = False
        return findings

    def _find_sessions(self, findings: Findings) -> list[Presence]:
        found: list[Presence] = []
        self._finders.refresh()
        for name, finder in self._finders.by_agent.items():
            try:
                found += finder.find()
            except Exception as error:
                findings.faults.append(ObserverFault(f"{name} finder", error))
                found += [old for claim, old in self._claims.items() if claim.key.agent == name]
        # If two processes claim one session, the later claim stands.
        return sorted(found, key=lambda presence: presence.report.at)

    def _has_vanished(self, claim: _Claim) -> bool:
        return claim not in self._claims if claim.process else claim.key not in self._present

    def _never_found(self, tracked: dict[SessionKey, TrackedSession]) -> list[Report]:
        """A process with many sessions outlives each, so one that its finder cannot find has ended."""
        now = time.monotonic()
        missing_since = {}
        for key, session in tracked.items():
            finds_all = getattr(self._finders.by_agent.get(key.agent), "is_complete", False)
            shares_process = session.facts.process is not None and not session.sole
            if key in self._present or not (finds_all and shares_process):
                continue
            if self._is_first_round:
                missing_since[key] = -math.inf  # it comes from the journal, and is not new
            elif session.at_rest:
                missing_since[key] = self._missing_since.get(key, now)
        self._missing_since = missing_since
        overdue = [key for key, since in missing_since.items() if now - since > _FINDER_LAG]
        return [Report(key, 0.0, Source.PROCESS, tracked[key].facts) for key in overdue]

    def _dead_processes(self, tracked: dict[SessionKey, TrackedSession]) -> set[Process]:
        just_found = {presence.report.facts.process for presence in self._claims.values()}
        unchecked = {process for session in tracked.values() for process in session.processes} - just_found
        return {process for process in unchecked if process and not processes.is_alive(process)}

    def _transcripts(self, key: SessionKey, session: TrackedSession | None) -> dict[str, str]:
        """Paths by subagent."""
        paths: dict[str, str] = {}
        main = session.facts.transcript if session else None
        if presence := self._present.get(key):
            paths.update(presence.children)
            main = presence.report.facts.transcript or main
        if main:
            paths[_MAIN_AGENT] = main
        return paths

    def _read_transcripts(self, key: SessionKey, session: TrackedSession | None) -> list[Report]:
        agent = AGENTS.get(key.agent)
        if agent is None:
            return []
        paths = self._transcripts(key, session)
        old_tails = self._tails.get(key, {})
        tails = {path: old_tails.get(path) or TranscriptTail(agent, path) for path in paths.values()}
        self._tails[key] = tails

        now = time.time()
        reports = []
        events = []
        for subagent, path in paths.items():
            for item in tails[path].read_new():
                if isinstance(item, Event):
                    events.append(item if subagent == _MAIN_AGENT else replace(item, subagent=subagent))
                elif subagent == _MAIN_AGENT and item != Facts():
                    reports.append(Report(key, now, Source.TRANSCRIPT, item))
        if session and session.unstarted_calls and not events:
            events += agent.infer(session.unstarted_calls, session.facts, now)
        if events:
            reports.append(Report(key, now, Source.TRANSCRIPT, events=events))
        if _MAIN_AGENT in paths and not (session and session.facts.title):
            reports += self._first_messages.reports(agent, key, paths[_MAIN_AGENT])
        return reports
