"""The channel to the desktop app: its waiting steps are polled, and each is answered once at most."""

import contextlib
import time
import uuid
from dataclasses import dataclass, field
from functools import partial

import anyio
from anyio.abc import TaskGroup

from sayso.agents.antigravity import servers, steps
from sayso.agents.antigravity.service import ServiceClient, ServiceError
from sayso.agents.antigravity.steps import WaitingStep
from sayso.agents.base import Port
from sayso.core.events import Call, Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, table
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision

_POLL_INTERVAL = 2.0
# Polls are frequent while there is a card, so that it does not go stale.
_POLL_INTERVAL_WITH_CARD = 0.5
_RUNNING_STATUS = "CASCADE_RUN_STATUS_RUNNING"

_NO_RESPONSE = "Antigravity did not respond, so your answer was not sent."
_ALREADY_ENDED = "That request had already ended in Antigravity. Your answer was not sent."
_NOT_CONFIRMED = "Antigravity did not confirm your answer. Check in the app: it is not sent twice."


@dataclass
class _TrackedStep:
    step: WaitingStep
    service: ServiceClient
    ask: Ask
    card_scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    # Answered, expired or released. The service may go on listing the step, and it must get no second card.
    had_card: bool = False


class AntigravityChannel:
    """Gives a card to each step that a local service lists as waiting, and sends the answers."""

    def __init__(self, agent: str, port: Port) -> None:
        self._agent = agent
        self._port = port
        self._services: dict[Process, ServiceClient] = {}
        self._tracked: dict[WaitingStep, _TrackedStep] = {}
        self._interrupters = contextlib.ExitStack()

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as card_tasks:
                while True:
                    await self._poll(card_tasks)
                    has_card = any(not tracked.had_card for tracked in self._tracked.values())
                    await anyio.sleep(_POLL_INTERVAL_WITH_CARD if has_card else _POLL_INTERVAL)
        finally:
            self._interrupters.close()
            # With the agent turned off, nothing would ever report that these steps have ended.
            if self._port.mode is Mode.OFF:
                for tracked in list(self._tracked.values()):
                    self._forget(tracked)

    async def _poll(self, card_tasks: TaskGroup) -> None:
        await self._find_services()
        listed, unreachable = await self._list_steps()
        for step, tracked in list(self._tracked.items()):
            if step in listed:
                tracked.service = listed[step]
                continue
            # A failed poll does not show that a step has ended. Forgetting it could give it a second card.
            may_still_wait = tracked.service in unreachable
            if not (tracked.had_card and may_still_wait):
                self._forget(tracked)
        for step, service in listed.items():
            if step not in self._tracked:
                tracked = _TrackedStep(step, service, steps.read(step, request_id=uuid.uuid4().hex))
                self._tracked[step] = tracked
                card_tasks.start_soon(self._show_card, tracked)

    async def _find_services(self) -> None:
        running = await anyio.to_thread.run_sync(servers.running, abandon_on_cancel=True)
        self._services = {
            server.process: self._services.get(server.process) or ServiceClient(server) for server in running
        }

    async def _list_steps(self) -> tuple[dict[WaitingStep, ServiceClient], list[ServiceClient]]:
        """Each waiting step with the service that lists it, and the services that did not answer."""
        listed: dict[WaitingStep, ServiceClient] = {}
        unreachable: list[ServiceClient] = []
        conversations: dict[str, ServiceClient] = {}

        async def poll_service(service: ServiceClient) -> None:
            try:
                listing = await _listing(service)
            except ServiceError:
                unreachable.append(service)
                return
            listed.update(dict.fromkeys(steps.waiting(listing), service))
            conversations.update(dict.fromkeys(_running(listing), service))

        async with anyio.create_task_group() as polls:
            for service in self._services.values():
                polls.start_soon(poll_service, service)
        self._offer_interrupts(conversations)
        return listed, unreachable

    def _offer_interrupts(self, conversations: dict[str, ServiceClient]) -> None:
        self._interrupters.close()
        for conversation, service in conversations.items():
            key = SessionKey(self._agent, conversation)
            stop = partial(_interrupt, service, conversation)
            self._interrupters.enter_context(self._port.interrupter(key, stop))

    async def _show_card(self, tracked: _TrackedStep) -> None:
        report = self._new_report(tracked)
        report.facts = Facts(process=tracked.service.server.process)
        if not tracked.step.parent:
            report.facts.cwd = tracked.step.cwd or None
        decision = None
        with tracked.card_scope:
            decision = await self._port.ask(report, tracked.ask)
        tracked.had_card = True
        if decision:
            await self._send_answer(tracked, decision)

    async def _send_answer(self, tracked: _TrackedStep, decision: Decision) -> None:
        service = tracked.service
        try:
            still_waits = tracked.step in await _waiting_steps(service)
        except ServiceError:
            # Nothing was sent, so the step may get a card again.
            self._forget(tracked)
            self._port.notice(_NO_RESPONSE)
            return
        if not still_waits:
            self._port.notice(_ALREADY_ENDED)
            return
        answer = steps.answer(tracked.step, tracked.ask, decision)
        try:
            await _call(service, "HandleCascadeUserInteraction", answer)
        except ServiceError:
            self._port.notice(_NOT_CONFIRMED)
            if self._is_tracked(tracked):
                self._report_event(tracked, Kind.PROMPT_SHOWN, Call(), label="permission prompt")

    def _is_tracked(self, tracked: _TrackedStep) -> bool:
        return self._tracked.get(tracked.step) is tracked

    def _forget(self, tracked: _TrackedStep) -> None:
        tracked.card_scope.cancel()
        if self._is_tracked(tracked):
            del self._tracked[tracked.step]
        if tracked.had_card:
            call = tracked.ask.call
            self._report_event(tracked, Kind.CALL_STARTED, Call(call.id, fingerprint=call.fingerprint))

    def _new_report(self, tracked: _TrackedStep) -> Report:
        key = SessionKey(self._agent, tracked.step.parent or tracked.step.conversation)
        return Report(key, time.time(), Source.CHANNEL)

    def _report_event(self, tracked: _TrackedStep, kind: Kind, call: Call, label: str = "") -> None:
        report = self._new_report(tracked)
        report.events.append(Event(kind, report.at, Source.CHANNEL, tracked.ask.subagent, call, label=label))
        if report.key in self._port.sessions():
            self._port.ingest(report)


async def _call(service: ServiceClient, method: str, body: Json) -> Json:
    return await anyio.to_thread.run_sync(service.call, method, body, abandon_on_cancel=True)


async def _waiting_steps(service: ServiceClient) -> list[WaitingStep]:
    return list(steps.waiting(await _listing(service)))


async def _listing(service: ServiceClient) -> Json:
    return await _call(service, "GetAllCascadeTrajectories", {})


def _running(listing: Json) -> list[str]:
    summaries = table(listing, "trajectorySummaries")
    return [name for name in summaries if table(summaries, name).get("status") == _RUNNING_STATUS]


async def _interrupt(service: ServiceClient, conversation: str) -> None:
    try:
        await _call(service, "CancelCascadeInvocation", {"cascadeId": conversation})
    except ServiceError:
        raise OSError("Antigravity did not confirm it; check in the app") from None
