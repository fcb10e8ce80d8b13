"""Holding a request, from the moment that an agent asks until it has an ending."""

import contextlib
import re
import secrets
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import anyio

from sayso.agents import AGENTS
from sayso.core.board import Board
from sayso.core.events import Process, Report
from sayso.core.request import Actor, Ask, Ending, Request
from sayso.core.session import Session
from sayso.core.text import one_line
from sayso.hub import accounts
from sayso.hub.intake import Intake
from sayso.hub.requests import risk_assessment
from sayso.hub.requests.hand_back import HandBackService
from sayso.hub.requests.triage import HandBack, LetPass, RuleAnswer, ShowCard, Triage
from sayso.hub.settings.live_settings import LiveSettings
from sayso.hub.settings.rulebook import Rulebook
from sayso.hub.tracer import Tracer
from sayso.policy.rules import Query
from sayso.protocol.wire import UserError
from sayso.system.changes import Changes

_KEEP_ALIVE_INTERVAL = 1.0
# An acknowledged hook gives up after six silent seconds. Slow work gets a little longer, but not for ever.
_SLOW_WORK_INTERVAL = 2.5
_SLOW_WORK_KEEP_ALIVES = 3
_DISK_TIMEOUT = 4.0
_RESUME_TOKEN = re.compile(r"(?P<id>[0-9a-f]{8}),(?P<opened>\d{1,12}\.\d+)")


class HookConnection(Protocol):
    """The hook that waits for an answer. An agent's own channel has none."""

    async def keep_alive(self) -> None: ...
    async def until_hang_up(self) -> None: ...

    def move(self, resume_token: str) -> None:
        """Tell it, without waiting, to call the next hub."""


@dataclass(eq=False, slots=True)
class HeldRequest:
    """A request, with what the hub needs while it holds it."""

    request: Request
    query: Query | None  # how rules see it. None for questions and plans
    hook: HookConnection | None
    ending: Ending | None = None
    has_ended: anyio.Event = field(default_factory=anyio.Event)


class _Assessed(NamedTuple):
    """An ask as it stands once the disk was read, and its assessment."""

    ask: Ask
    assessment: risk_assessment.Assessment


class Holder:
    """Takes each ask through triage onto the board, and keeps its agent waiting."""

    def __init__(
        self,
        changes: Changes,
        board: Board,
        intake: Intake,
        settings: LiveSettings,
        rulebook: Rulebook,
        hand_back: HandBackService,
        notify: Callable[[str], None],
        tracer: Tracer,
    ) -> None:
        self._changes = changes
        self._board = board
        self._intake = intake
        self._settings = settings
        self._hand_back = hand_back
        self._notify = notify
        self._tracer = tracer
        self._triage = Triage(rulebook)
        self._held: dict[str, HeldRequest] = {}
        # Listeners, which are given the ids of the rules that allow the call.
        self.on_passed_gate: list[Callable[[Request, tuple[str, ...]], None]] = []

    async def decide(
        self, report: Report, ask: Ask, hook: HookConnection | None = None, resume_token: str = ""
    ) -> Ending | None:
        """Wait for the ending, if it has one. If this is cancelled or fails, the request is withdrawn."""
        # One batch, so that views draw the card without drawing the board first.
        with self._changes.batch():
            opened = await self._open(report, ask, hook, resume_token)
        if isinstance(opened, LetPass):
            self._tracer.on_no_card(report.key, opened.why)
            if opened.notice:
                self._notify(opened.notice)
            return opened.ending
        if opened.request.held:
            await self._hold(opened)
        return opened.ending

    def find(self, request_id: str) -> HeldRequest:
        """Raises UserError."""
        if held := self._held.get(request_id):
            return held
        for ending in self._board.endings:
            if ending.request.id == request_id:
                raise UserError(f"request {request_id} is no longer open: {ending.outcome}")
        raise UserError(f"there is no open request {one_line(request_id, 40)}")

    def apply_rules(self) -> None:
        """Let a new rule answer what is already held."""
        for held in list(self._held.values()):
            if answer := self._triage.by_rules(held.query):
                self._board.answer(held.request, answer.decision, Actor.RULE, answer.rules)

    def on_ending(self, ending: Ending) -> None:
        held = self._held.pop(ending.request.id)
        held.ending = ending
        held.has_ended.set()
        self._triage.on_ending(ending)

    def close(self, *, has_heir: bool) -> None:
        for held in list(self._held.values()):
            request = held.request
            if has_heir and held.hook:
                held.hook.move(f"{request.id},{request.opened:.3f}")
                self._board.move(request)
                del self._held[request.id]
            else:
                self._board.release(request, Actor.SAYSO, "Sayso quit")

    async def _open(
        self, report: Report, ask: Ask, hook: HookConnection | None, resume_token: str
    ) -> HeldRequest | LetPass:
        self._intake.ingest(report)
        self._tracer.on_ask(report.key, ask)
        session = self._board.sessions.get(report.key)
        if session is None:
            return LetPass("its session has ended")
        project = report.facts.project or session.facts.project or session.facts.cwd or ask.cwd
        async with kept_alive(hook):
            assessed = await self._assess(report, ask, project)
        if isinstance(assessed, LetPass):
            return assessed
        ask, assessment = assessed
        process = report.facts.process or session.facts.process
        reason_to_show_prompt = await self._reason_to_show_prompt(session, process, ask)

        # Nothing below waits, so the board stays as it is until the request is on it.
        request_id, opened_at = self._identify(resume_token)
        request = Request(
            request_id, report.key, ask, project, process, report.at, opened_at, assessment.risks
        )
        verdict = self._triage.judge(
            request, assessment.query, self._settings.config.value, reason_to_show_prompt
        )
        if isinstance(verdict, LetPass):
            if verdict.rules:
                for listener in self.on_passed_gate:
                    listener(request, verdict.rules)
            return verdict
        if report.key not in self._board.sessions:
            return LetPass("its session has ended")
        held = HeldRequest(request, assessment.query, hook)
        self._held[request.id] = held
        self._board.open(request)
        self._carry_out(verdict, request)
        return held

    async def _assess(self, report: Report, ask: Ask, project: str) -> _Assessed | LetPass:
        """Also reads the settings. If the disk stalls, the deny rules that are known still apply."""
        with anyio.move_on_after(_DISK_TIMEOUT):
            await self._settings.reload()
            return await anyio.to_thread.run_sync(
                _assess_on_disk, report, ask, project, abandon_on_cancel=True
            )
        ask = replace(ask, forced=ask.forced or ask.forced_is_guess)
        assess = risk_assessment.assess_without_disk
        return _Assessed(ask, await anyio.to_thread.run_sync(assess, report.key, ask, project))

    async def _reason_to_show_prompt(self, session: Session, process: Process | None, ask: Ask) -> str:
        if not ask.prompt.is_hidden:
            return ""
        return await self._hand_back.reason(session.key, process)

    def _carry_out(self, verdict: ShowCard | RuleAnswer | HandBack, request: Request) -> None:
        if not request.held:
            self._tracer.on_no_card(request.session, "it was settled before it arrived", request.id)
        elif isinstance(verdict, ShowCard):
            self._tracer.on_card(request, verdict.why)
        elif isinstance(verdict, RuleAnswer):
            self._tracer.on_no_card(request.session, "a rule answers it", request.id)
            self._board.answer(request, verdict.decision, Actor.RULE, verdict.rules)
        else:
            self._tracer.on_no_card(request.session, verdict.why, request.id)
            self._board.release(request, Actor.SAYSO, verdict.why)

    def _identify(self, resume_token: str) -> tuple[str, float]:
        """A request's id and when it opened: those that an earlier hub gave it, or new ones."""
        now = time.monotonic()
        earlier = _RESUME_TOKEN.fullmatch(resume_token)
        if earlier and earlier["id"] not in self._held:
            return earlier["id"], min(float(earlier["opened"]), now)
        while True:
            request_id = secrets.token_hex(4)
            if request_id not in self._held:
                return request_id, now

    async def _hold(self, held: HeldRequest) -> None:
        request = held.request
        try:
            async with anyio.create_task_group() as tasks:
                if held.hook:
                    tasks.start_soon(_cancel_on_hang_up, held.hook, tasks.cancel_scope)
                await self._until_ended(held)
                tasks.cancel_scope.cancel()
        finally:
            if request.held:
                self._board.withdraw(request)

    async def _until_ended(self, held: HeldRequest) -> None:
        request = held.request
        while request.held:
            # The first, sent at once, tells a plugin that the request has a card.
            if held.hook:
                await held.hook.keep_alive()
            if not request.held:
                return
            pause = _KEEP_ALIVE_INTERVAL
            if not request.is_kept:
                pause = min(pause, self._board.deadline(request) - time.monotonic())
            with anyio.move_on_after(pause):
                await held.has_ended.wait()
            self._board.expire_if_due(request)


def _assess_on_disk(report: Report, ask: Ask, project: str) -> _Assessed | LetPass:
    if account := accounts.turned_off(report):
        return LetPass("hooks are off for its account", notice=accounts.off_notice(account))
    if ask.forced_is_guess:
        ask = AGENTS[report.key.agent].settle_forced(ask, report)
    return _Assessed(ask, risk_assessment.assess(report.key, ask, project))


@contextlib.asynccontextmanager
async def kept_alive(hook: HookConnection | None) -> AsyncIterator[None]:
    """For work that comes before a request is held, and is slow for a huge one."""

    async def send_keep_alives(waiting: HookConnection) -> None:
        for _ in range(_SLOW_WORK_KEEP_ALIVES):
            await anyio.sleep(_SLOW_WORK_INTERVAL)
            await waiting.keep_alive()

    async with anyio.create_task_group() as tasks:
        if hook:
            tasks.start_soon(send_keep_alives, hook)
        yield
        tasks.cancel_scope.cancel()


async def _cancel_on_hang_up(hook: HookConnection, scope: anyio.CancelScope) -> None:
    await hook.until_hang_up()
    scope.cancel()
