"""A board with a hand-wound clock, for tests of the core."""

import itertools

from sayso.core.actions import Shell
from sayso.core.board import Board
from sayso.core.events import Call, Event, Facts, Process, Report, SessionKey, Source
from sayso.core.request import Ask, Prompt, Request
from sayso.protocol import snapshot_builder

KEY = SessionKey("agent", "session")
PROCESS = Process(100, 0.0)


def call(name, call_id="", **more):
    return Call(call_id, "Bash", fingerprint=name, summary=name, **more)


class Story:
    def __init__(self, wait=600.0, process=PROCESS, **facts):
        self.now = 1000.0
        self.endings = []
        self.board = Board(self, wait)
        self.board.on_ending.append(self.endings.append)
        self.session = self.board.report(
            Report(KEY, self.now, Source.HOOK, Facts(process=process, **facts), sole=True)
        )
        self._ids = itertools.count()

    def time(self):
        return self.now

    monotonic = time

    def passes(self, seconds):
        self.now += seconds
        self.board.tick()
        for request in list(self.board.requests.values()):
            self.board.expire_if_due(request)

    def happens(self, kind, ago=0.0, **more):
        self.now += 0.001
        event = Event(kind, self.now - ago, Source.HOOK, **more)
        self.board.report(Report(KEY, event.at, Source.HOOK, events=[event]))

    def asks(self, name="make", prompt=Prompt.RACING, path="", **more):
        self.now += 0.001
        ask = Ask(call(name, path=path), Shell(name), {}, prompt, **more)
        request = Request(str(next(self._ids)), KEY, ask, "", self.session.facts.process, self.now, self.now)
        self.board.open(request)
        return request

    @property
    def rows(self):
        return snapshot_builder.snapshot(self.board).sessions

    @property
    def row(self):
        (row,) = self.rows
        return row
