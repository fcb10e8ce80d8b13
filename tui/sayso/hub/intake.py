"""The way in for reports that cannot be read again later: from hooks, channels and the user."""

import time

from sayso.core.board import Board
from sayso.core.events import Event, Kind, Report, SessionKey, Source
from sayso.hub.accounts import AccountService
from sayso.hub.polling.poller import Poller
from sayso.hub.recorder import Recorder
from sayso.hub.tracer import Tracer


class Intake:
    """Puts a report on the board and in the journal."""

    def __init__(
        self, board: Board, recorder: Recorder, poller: Poller, accounts: AccountService, tracer: Tracer
    ) -> None:
        self.count = 0
        self._accounts = accounts
        self._board = board
        self._recorder = recorder
        self._poller = poller
        self._tracer = tracer

    def knows(self, key: SessionKey) -> bool:
        return key in self._board.sessions

    def awaits(self, report: Report) -> bool:
        """Whether it is the word on how a session that has just left the board has ended."""
        is_farewell = any(event.kind is Kind.CLOSED for event in report.events)
        return is_farewell and report.key in self._board.departures

    def ingest(self, report: Report) -> None:
        self.count += 1
        self._tracer.on_report(report)
        self._poller.check_clock()
        self._accounts.on_report(report)
        session = self._board.report(report)
        if session is None and not any(event.kind is Kind.CLOSED for event in report.events):
            self._tracer.on_dropped("its session has ended", report.key)
        self._recorder.on_report(report)
        self._poller.hurry()  # the agent's files are about to change too

    def mark_seen(self, key: SessionKey) -> None:
        now = time.time()
        report = Report(key, now, Source.USER, events=[Event(Kind.SEEN, now, Source.USER)])
        self._tracer.on_report(report)
        if self._board.report(report):
            self._recorder.on_report(report)
