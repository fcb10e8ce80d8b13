"""The processes that take part in one session. There are two once it is resumed in a second pane."""

import math
from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sayso.core.events import HEARTBEATS, Event, Process, Report, Source


class Place(NamedTuple):
    """Where a session or a request's prompt is shown."""

    process: Process | None
    pane: str | None
    tmux: str | None


@dataclass(slots=True)
class Participant:
    """What one process has said of itself."""

    process: Process
    pane: str | None = None
    tmux: str | None = None
    heartbeat: Event | None = None
    claimed_at: float = 0.0  # when it last named this as its current session
    has_own_file: bool = False  # which will show when it leaves the session


def author(report: Report) -> Process | None:
    """The process whose own word the report is. A transcript is written by all that share it."""
    return report.facts.process if report.source is Source.HOOK or is_own_file(report) else None


def is_own_file(report: Report) -> bool:
    """Whether the report is read from a heartbeat that its process alone writes."""
    return report.source is Source.HEARTBEAT and report.sole


class Participants:
    """Those of one session."""

    def __init__(self) -> None:
        self._by_process: dict[Process, Participant] = {}
        self._shared_until = -math.inf

    def __iter__(self) -> Iterator[Process]:
        return iter(self._by_process)

    def __contains__(self, process: object) -> bool:
        return process in self._by_process

    def __len__(self) -> int:
        return len(self._by_process)

    def get(self, process: Process | None) -> Participant | None:
        return self._by_process.get(process) if process else None

    def note(self, report: Report) -> None:
        process = author(report)
        if process is None:
            return
        participant = self._by_process.setdefault(process, Participant(process))
        participant.pane = report.facts.pane or participant.pane
        participant.tmux = report.facts.tmux or participant.tmux
        participant.has_own_file |= is_own_file(report)
        if report.sole:
            participant.claimed_at = max(participant.claimed_at, report.at)
        for event in report.events:
            last = participant.heartbeat
            if event.kind in HEARTBEATS and (last is None or event.order >= last.order):
                participant.heartbeat = event

    def remove(self, process: Process, at: float) -> None:
        if self._by_process.pop(process, None) and self._by_process:
            self._shared_until = max(self._shared_until, at)

    def were_several(self, at: float) -> bool:
        """Whether an event of this time, with no known author, may be from any of several processes."""
        return len(self) > 1 or at <= self._shared_until

    def successor(self, asking: Container[Process | None]) -> Participant | None:
        """One that is known to be still in the session. `asking` are those with a pending request."""
        staying = [each for each in self._by_process.values() if each.has_own_file or each.process in asking]
        return max(staying, key=lambda participant: participant.claimed_at, default=None)

    def place(self, process: Process | None, latest: Place) -> Place:
        """Where this process is shown. `latest` is the session's place, which follows any of them."""
        participant = self.get(process)
        if participant is None or len(self) == 1:
            return latest
        if participant.pane:
            return Place(process, participant.pane, participant.tmux or latest.tmux)
        is_anothers = any(other.pane == latest.pane for other in self._by_process.values())
        if is_anothers or latest.process != process:
            return Place(process, None, None)
        return latest
