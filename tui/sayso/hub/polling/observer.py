"""Polling heartbeats, transcripts and pids. `look` touches no shared state, so it can run in a thread."""

import math
import time
from dataclasses import dataclass, field, replace

from sayso.agents import AGENTS
from sayso.agents.base import Presence
from sayso.core.board import Board
from sayso.core.events import TURN_ENDS, Event, Facts, Process, Report, SessionKey, Source
from sayso.hub.polling.pane_finder import PaneFinder
from sayso.hub.polling.transcript_tail import TranscriptTail
from sayso.system import crash, processes

_FOUND_WITHIN = 1.0


@dataclass(frozen=True, slots=True)
class Target:
    facts: Facts
    open_calls: list[Event]
    sole: bool
    at_rest: bool


@dataclass(slots=True)
class Findings:
    dead: set[Process] = field(default_factory=set)
    vanished: list[Report] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    @property
    def has_news(self) -> bool:
        return bool(self.dead or self.vanished or self.reports)

    def apply_to(self, board: Board) -> None:
        for process in self.dead:
            board.process_ended(process)
        for report in self.reports:
            board.report(report)
        for report in self.vanished:
            board.vanished(report.key, report.facts.process)
        board.tick()


def targets(board: Board) -> dict[SessionKey, Target]:
    return {
        key: Target(
            replace(session.facts),
            [each for each in session.open_calls() if each.call.id not in session.started],
            session.claimed_at > 0,
            not session.pending and (session.turn is None or session.turn.kind in TURN_ENDS),
        )
        for key, session in board.sessions.items()
    }


class Observer:
    def __init__(self) -> None:
        self._finders = {name: finder for name, agent in AGENTS.items() if (finder := agent.finder())}
        self._present: dict[SessionKey, Presence] = {}
        self._missed_at: dict[SessionKey, float] | None = None
        self._panes = PaneFinder()
        self._followers: dict[SessionKey, dict[str, TranscriptTail]] = {}

    def look(self, tracked: dict[SessionKey, Target]) -> Findings:
        findings = Findings()
        before, self._present = self._present, self._find(findings)
        findings.vanished = [old.report for key, old in before.items() if key not in self._present]
        findings.vanished += self._left_over(tracked)
        for key, presence in self._present.items():
            if key not in tracked or key not in before or before[key].report != presence.report:
                findings.reports.append(presence.report)
        findings.reports += self._panes.news(self._present, tracked.keys())
        vouched = {presence.report.facts.process for presence in self._present.values()}
        watched = {target.facts.process for target in tracked.values()} - vouched
        findings.dead = {process for process in watched if process and not processes.is_alive(process)}

        # A session that is not on the board has lost its evidence, so its files are read afresh.
        self._followers = {key: each for key, each in self._followers.items() if key in tracked}
        for key in self._present.keys() | tracked.keys():
            try:
                findings.reports += self._follow(key, tracked.get(key))
            except Exception as error:
                findings.faults.append(crash.describe(error))
        return findings

    def _left_over(self, tracked: dict[SessionKey, Target]) -> list[Report]:
        """A process with many sessions outlives each, so one that its finder cannot find has ended."""
        before, now = self._missed_at, time.monotonic()
        self._missed_at = {
            key: -math.inf if before is None else before.get(key, now)
            for key, target in tracked.items()
            if target.facts.process and not target.sole and key not in self._present
            if (before is None or target.at_rest)
            and getattr(self._finders.get(key.agent), "is_complete", False)
        }
        overdue = (key for key, at in self._missed_at.items() if now - at > _FOUND_WITHIN)
        return [Report(key, 0.0, Source.PROCESS, tracked[key].facts) for key in overdue]

    def _find(self, findings: Findings) -> dict[SessionKey, Presence]:
        found: list[Presence] = []
        for name, finder in self._finders.items():
            try:
                found += finder.find()
            except Exception as error:
                findings.faults.append(crash.describe(error))
                found += [old for key, old in self._present.items() if key.agent == name]
        # If two processes claim one session, the later word stands.
        return {each.report.key: each for each in sorted(found, key=lambda each: each.report.at)}

    def _follow(self, key: SessionKey, target: Target | None) -> list[Report]:
        agent, presence, now = AGENTS.get(key.agent), self._present.get(key), time.time()
        if agent is None:
            return []
        main = (presence and presence.report.facts.transcript) or (target and target.facts.transcript)
        files = {**(presence.children if presence else {}), **({"": main} if main else {})}
        old = self._followers.get(key, {})
        followers = self._followers[key] = {
            path: old.get(path) or TranscriptTail(agent, path) for path in files.values()
        }
        reports, events = [], []
        for subagent, path in files.items():
            for item in followers[path].news():
                if isinstance(item, Event):
                    events.append(replace(item, subagent=subagent) if subagent else item)
                elif not subagent and item != Facts():
                    reports.append(Report(key, now, Source.TRANSCRIPT, item))
        if target and target.open_calls and not events:
            events += agent.infer(target.open_calls, target.facts, now)
        if events:
            reports.append(Report(key, now, Source.TRANSCRIPT, events=events))
        return reports
