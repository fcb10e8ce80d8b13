"""The hub: feeds the board, wakes the hooks that wait on it, and tells views of each change."""

import contextlib
import re
import secrets
import sys
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import replace
from pathlib import Path

import anyio

from sayso.alerts.service import Alerts
from sayso.config import config_file
from sayso.core.board import Board
from sayso.core.events import Call, Event, Kind, Report, SessionKey, Source
from sayso.core.request import Ask, Ending, Outcome, Request
from sayso.hub.messages.outbox import Outbox
from sayso.hub.polling.observer import Observer, targets
from sayso.hub.remote.hosts import Hosts
from sayso.hub.requests import risk_assessment
from sayso.hub.requests.rulebook import Rulebook
from sayso.hub.requests.triage import Answer, HandBack, Pass, Triage
from sayso.hub.viewers import Viewer
from sayso.protocol import snapshot_builder, wire
from sayso.protocol.snapshot import Notice, Snapshot
from sayso.storage import paths, request_log
from sayso.storage.journal import Journal
from sayso.storage.watched import Watched
from sayso.system import processes
from sayso.system.changes import Bell
from sayso.tmux import clients
from sayso.usage import token_file
from sayso.usage.quota_service import Quota

_IDLE_POLL = 1.5
_QUICK_POLL = 0.2
_SLOWEST_QUICK_POLL = 0.5
_QUICK_FOR = 2.0
_KEEP_ALIVE = 1.0
_CLOCK_SLACK = 2.0
_FRAME = 0.02
_SLOWEST_FRAME = 0.25
_LEISURE = 10  # how much longer the hub rests than it has just worked
_FADES_SHOW_WITHIN = 10.0
_REPEAT_NOTICE_AFTER = 60


class Waiter:
    """What a hook's connection waits on. With no request, there is nothing to wait for."""

    def __init__(self) -> None:
        self.request: Request | None = None
        self.ended = anyio.Event()
        self.ending: Ending | None = None
        self.last_words: Callable[[bytes], None] | None = None  # to its hook, without waiting


class Hub:
    def __init__(
        self, wait: float | None = None, hosts: tuple[str, ...] = (), *, headless: bool = False
    ) -> None:
        self.headless = headless
        self.heard = 0
        self.probes: deque[str] = deque(maxlen=512)
        self._clock_ahead = time.time() - time.monotonic()
        self._notices: deque[Notice] = deque(maxlen=8)
        self._changed, self._looked = Bell(_FRAME), Bell(_FRAME)
        self._snapshots: tuple[Snapshot, Snapshot] | None = None
        self._wake = anyio.Event()
        self._quick_until = self._touched_at = 0.0
        self._waiters: dict[str, Waiter] = {}
        self._observer = Observer()
        self._looking = anyio.Lock()
        self._journal = Journal()
        self.rules = Rulebook()
        self._triage = Triage(self.rules)
        self._config = Watched(paths.config_file(), config_file.load, config_file.Config())
        self.board = Board(time, self._config.value.wait, self._ended)
        self.viewers: set[Viewer] = set()
        self.hosts, self.outbox = Hosts(self, hosts), Outbox(self)
        self.alerts, self.quota = Alerts(self), Quota(self)
        self.inboxes: dict[SessionKey, Callable[[str], Awaitable[None]]] = {}
        self.reload()
        if wait is not None:
            self.board.set_wait(wait)
        for report in self._journal.replay():
            self.board.report(report)

    # Views

    @property
    def is_attended(self) -> bool:
        return not self.headless or any(viewer.attended for viewer in self.viewers)

    def snapshot(self, *, own: bool = False) -> Snapshot:
        """The board of all hosts, or of this machine alone."""
        began = time.monotonic()
        if self._snapshots is None or began - self._snapshots[0].monotonic > _FRAME:
            ours = replace(
                snapshot_builder.snapshot(self.board),
                notices=tuple(self._notices),
                rules_version=self.rules.version,
                messages=self.outbox.views(),
                alerts=self.alerts.state,
                quota=self.quota.windows,
            )
            self._snapshots = self.hosts.join(ours), ours
            # On a crowded board, drawing must leave time for the hooks and the keys.
            self._changed.pause = min(_SLOWEST_FRAME, max(_FRAME, _LEISURE * (time.monotonic() - began)))
        return self._snapshots[own]

    async def snapshots(self, *, own: bool = False) -> AsyncIterator[Snapshot]:
        """Each view pulls at its own pace, so one that stalls delays nobody."""
        last = None
        while True:
            changed = self._changed.next()
            if (snapshot := self.snapshot(own=own)) != last:
                last = snapshot
                yield snapshot
            await changed.wait()

    async def until(self, condition: Callable[[], object]) -> None:
        """The condition is tried after each change, and after each poll."""
        while not condition():
            await self._looked.next().wait()

    def touch(self) -> None:
        self._snapshots, self._touched_at = None, time.monotonic()
        self._changed.ring()
        self._looked.ring()

    def notice(self, text: str) -> None:
        now = time.monotonic()
        if not any(old.text == text and now - old.at < _REPEAT_NOTICE_AFTER for old in self._notices):
            self._notices.append(Notice(now, text))
            if self.headless:
                print(f"sayso: {text}", file=sys.stderr, flush=True)
            self.touch()

    def fault(self, description: str) -> None:
        self.notice(f"Sayso hit a fault and carried on:\n{description[-600:].rstrip()}")

    # Hooks

    def hear(self, report: Report) -> None:
        self._take_in(report)
        self._hurry()

    def _take_in(self, report: Report) -> None:
        self.heard += 1
        self._mind_the_clock()
        self.board.report(report)
        self._write_journal(report)
        if report.spends:
            with self._writing(paths.spends):
                token_file.append(report.key, report.spends)

    @contextlib.contextmanager
    def inbox(self, key: SessionKey, send: Callable[[str], Awaitable[None]]) -> Iterator[None]:
        self.inboxes[key] = send
        try:
            yield
        finally:
            if self.inboxes.get(key) is send:
                del self.inboxes[key]

    async def hold(self, report: Report, ask: Ask, resume: str = "") -> Waiter:
        """Take in a request. If it needs no card, the waiter has ended by the time this returns."""
        try:
            return await self._hold(report, ask, resume)
        finally:
            self._hurry()  # only now, so that views draw the card without drawing the board first

    async def _hold(self, report: Report, ask: Ask, resume: str) -> Waiter:
        self._take_in(report)
        self.reload()
        session, waiter = self.board.sessions.get(report.key), Waiter()
        if session is None:
            return waiter
        project = session.facts.project or session.facts.cwd or ask.cwd
        risks, for_rules = await anyio.to_thread.run_sync(risk_assessment.assess, report.key, ask, project)
        not_hidden = await self.reason_not_to_hide(report.key) if ask.prompt.is_hidden else ""
        request_id, opened = self._identify(resume)
        request = Request(
            request_id,
            report.key,
            ask,
            project,
            report.facts.process or session.facts.process,
            report.at,
            opened,
            risks,
            for_rules,
        )
        verdict = self._triage.judge(request, self.config, not_hidden=not_hidden)
        if isinstance(verdict, Pass) or report.key not in self.board.sessions:
            waiter.ending = verdict.ending if isinstance(verdict, Pass) else None
            return waiter
        waiter.request = request
        self._waiters[request_id] = waiter
        self.board.open(request)
        if request.held and isinstance(verdict, Answer):
            self.board.answer(request, verdict.decision, "rule", verdict.rules)
        elif request.held and isinstance(verdict, HandBack):
            self.board.release(request, "sayso", verdict.why)
        return waiter

    def _identify(self, resume: str) -> tuple[str, float]:
        """A request's id and when it opened: those that an earlier hub gave it, or new ones."""
        earlier = re.fullmatch(r"([0-9a-f]{8}),(\d{1,12}\.\d+)", resume)
        if earlier and earlier[1] not in self._waiters:
            return earlier[1], min(float(earlier[2]), time.monotonic())
        while (request_id := secrets.token_hex(4)) in self._waiters:
            pass
        return request_id, time.monotonic()

    async def until_ended(
        self, waiter: Waiter, keep_alive: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """Wait for an answer or the deadline. If this is cancelled or fails, the request is withdrawn."""
        request = waiter.request
        try:
            while request and request.held:
                # The first, sent at once, tells a plugin that the request has a card.
                if keep_alive:
                    await keep_alive()
                with anyio.move_on_after(min(_KEEP_ALIVE, self.board.deadline(request) - time.monotonic())):
                    await waiter.ended.wait()
                self.board.expire(request)
        finally:
            if request and request.held:
                self.board.abandon(request)

    def apply_rules(self) -> None:
        """Let a new rule answer what is already waiting."""
        for request in list(self.board.requests.values()):
            if answer := self._triage.by_rules(request):
                self.board.answer(request, answer.decision, "rule", answer.rules)

    def _ended(self, ending: Ending) -> None:
        request = ending.request
        waiter = self._waiters.pop(request.id)
        waiter.ending = ending
        waiter.ended.set()
        self._triage.note(ending)
        with self._writing(paths.log):
            request_log.append(ending, time.time(), time.monotonic(), with_command=self.config.log_commands)
        if ending.outcome in (Outcome.EXPIRED, Outcome.HANDED_BACK) and request.ask.prompt.follows_release:
            # After a restart, nothing else would say that the agent's own prompt is up.
            call = Call(tool=request.ask.call.tool)
            shown = Event(Kind.PROMPT_SHOWN, request.at, Source.HOOK, call=call, label="permission prompt")
            self._write_journal(Report(request.session, request.at, Source.HOOK, events=[shown]))
        self._hurry()

    def close(self) -> None:
        """Send the hooks on to the view that takes over. What cannot go there is handed back."""
        has_heir = any(viewer.heir for viewer in self.viewers)
        for request in list(self.board.requests.values()):
            if has_heir and (last_words := self._waiters[request.id].last_words):
                last_words(f"again {request.id},{request.opened:.3f}\n".encode())
                request.held = False
            else:
                self.board.release(request, "sayso", "Sayso quit")
        for viewer in self.viewers if has_heir else ():
            viewer.last_words(wire.MOVING)
        with self._writing(paths.journal):
            self._journal.flush(self.board.sessions)

    def mark_seen(self, key: SessionKey) -> None:
        now = time.time()
        report = Report(key, now, Source.USER, events=[Event(Kind.SEEN, now, Source.USER)])
        if self.board.report(report):
            self._write_journal(report)

    def _write_journal(self, report: Report) -> None:
        with self._writing(paths.journal):
            self._journal.write(report, self.board.sessions)

    @contextlib.contextmanager
    def _writing(self, path: Callable[[], Path]) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.notice(f"Cannot write {paths.tilde(path())}: {error.strerror}")

    # Polling

    @property
    def config(self) -> config_file.Config:
        return self._config.value

    def reload(self) -> None:
        if news := self.rules.refresh():
            self.notice(news)
        before = self._config.value
        if self._config.refresh():
            self.touch()
            if self._config.error:
                self.notice(f"The config is not in use until it is mended. {self._config.error}")
            if self._config.value.wait != before.wait:
                self.board.set_wait(self._config.value.wait)

    def _hurry(self) -> None:
        self._quick_until = time.monotonic() + _QUICK_FOR
        self._wake.set()
        self.touch()

    def _mind_the_clock(self) -> None:
        """Evidence is ordered by the wall clock. Once that is set back, no news could outweigh the old."""
        before, self._clock_ahead = self._clock_ahead, time.time() - time.monotonic()
        if self._clock_ahead < before - _CLOCK_SLACK:
            self.board.start_afresh("the clock was set back")
            processes.forget()
            self._observer = Observer()

    async def look(self) -> None:
        async with self._looking:
            self._mind_the_clock()
            findings = await anyio.to_thread.run_sync(
                self._observer.look, targets(self.board), abandon_on_cancel=True
            )
            findings.apply_to(self.board)
        for fault in findings.faults:
            self.fault(fault)
        self.reload()
        with self._writing(paths.journal):
            self._journal.catch_up(self.board.sessions)
        if findings.has_news or self._is_hurried or time.monotonic() - self._touched_at > _FADES_SHOW_WITHIN:
            self.touch()
        else:
            self._looked.ring()

    @property
    def _is_hurried(self) -> bool:
        return time.monotonic() < self._quick_until or any(
            each.pending for each in self.board.sessions.values()
        )

    async def poll(self) -> None:
        while True:
            began, self._wake = time.monotonic(), anyio.Event()
            await self.look()
            rest = min(_SLOWEST_QUICK_POLL, max(_QUICK_POLL, _LEISURE * (time.monotonic() - began)))
            if not self.board.requests and time.monotonic() > self._quick_until:
                with anyio.move_on_after(_IDLE_POLL) as quiet:
                    await self._wake.wait()
                if quiet.cancelled_caught:
                    continue
            await anyio.sleep(rest)

    async def reason_not_to_hide(self, key: SessionKey, asked: dict[str, set[str]] | None = None) -> str:
        """Why the session's own prompt should not be kept from showing, if there is a reason."""
        if not self.is_attended:
            return "no view was attached"
        return "you are in its pane" if await self.user_is_at(key, asked) else ""

    async def user_is_at(self, key: SessionKey, asked: dict[str, set[str]] | None = None) -> bool:
        """`asked` keeps each tmux server's answer, for a caller with several sessions to ask about."""
        asked = {} if asked is None else asked
        session = self.board.sessions.get(key)
        if session is None or not (session.facts.pane and session.facts.tmux):
            return False
        server = session.facts.tmux
        if server not in asked:
            asked[server] = await anyio.to_thread.run_sync(clients.panes_in_use, server)
        return session.facts.pane in asked[server]
