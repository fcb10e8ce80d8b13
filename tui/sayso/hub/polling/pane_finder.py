"""The panes of sessions that were found without hooks. tmux is asked once for each process."""

import time
from collections.abc import Container, Mapping

from sayso.agents.base import Presence
from sayso.core.events import Facts, Process, Report, SessionKey, Source
from sayso.tmux.panes import Pane, pane_of
from sayso.tmux.server import TmuxError

_RETRY_AFTER = 30.0


class PaneFinder:
    """Reports a session's pane when it is first known, and when it changes."""

    def __init__(self) -> None:
        self._panes: dict[Process, Pane | None] = {}
        self._retry_at: dict[Process, float] = {}
        self._reported: dict[SessionKey, Pane] = {}

    def changes(self, present: Mapping[SessionKey, Presence], tracked: Container[SessionKey]) -> list[Report]:
        shown_by = {key: _showing_process(presence.report) for key, presence in present.items()}
        live = set(shown_by.values())
        self._panes = {process: pane for process, pane in self._panes.items() if process in live}
        self._retry_at = {process: at for process, at in self._retry_at.items() if process in live}

        before = self._reported
        self._reported = {}
        reports = []
        for key, process in shown_by.items():
            pane = self._pane(process) if process else None
            if pane:
                self._reported[key] = pane
            if pane != before.get(key) or (pane and key not in tracked):
                facts = Facts(pane=pane.id, tmux=pane.server) if pane else Facts(pane="", tmux="")
                reports.append(Report(key, time.time(), Source.TRANSCRIPT, facts))
        return reports

    def _pane(self, process: Process) -> Pane | None:
        if process not in self._panes and time.monotonic() >= self._retry_at.get(process, 0.0):
            try:
                self._panes[process] = pane_of(process.pid)
            except TmuxError:
                self._retry_at[process] = time.monotonic() + _RETRY_AFTER
        return self._panes.get(process)


def _showing_process(report: Report) -> Process | None:
    if report.facts.client_process:
        return report.facts.client_process
    # A process with several sessions may be a server, whose pane shows none of them.
    return report.facts.process if report.sole else None
