"""The prompts that are open in one thread, as a channel reports them. Each is answered once at most."""

import secrets
import time
from collections.abc import Awaitable, Callable, Collection, Hashable
from dataclasses import replace
from typing import NamedTuple

import anyio
from anyio.abc import TaskGroup

from sayso.agents.base import Port
from sayso.core.bounded import remember
from sayso.core.events import Call, Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.request import Ask, Decision


class Answerable(NamedTuple):
    """What a prompt asks, and how to deliver the answer to Codex."""

    ask: Ask
    deliver: Callable[[Decision], Awaitable[None]]  # may raise OSError


def session_key(thread_id: str) -> SessionKey:
    return SessionKey("codex", thread_id)


class OpenPrompts:
    """Runs one task for each open prompt of a thread, from when it opens until it closes."""

    def __init__(
        self, port: Port, thread_id: str, tasks: TaskGroup, had_card: dict[Hashable, None] | None = None
    ) -> None:
        """`had_card` records the prompts that have had their card, for a channel that may list one again."""
        self._port = port
        self._session = session_key(thread_id)
        self._tasks = tasks
        self._had_card = had_card
        self._scopes: dict[Hashable, anyio.CancelScope] = {}

    def open(self, key: Hashable, answerable: Answerable | None) -> None:
        """With nothing answerable there is no card, and the session only shows as blocked."""
        if key in self._scopes:
            return
        if self._had_card and (self._session, key) in self._had_card:
            answerable = None
        scope = self._scopes[key] = anyio.CancelScope()
        self._tasks.start_soon(self._run, key, scope, answerable)

    def close(self, key: Hashable) -> None:
        if scope := self._scopes.pop(key, None):
            scope.cancel()

    def close_all(self, keep: Collection[Hashable] = ()) -> None:
        for key in list(self._scopes):
            if key not in keep:
                self.close(key)

    async def _run(self, key: Hashable, scope: anyio.CancelScope, answerable: Answerable | None) -> None:
        if scope.cancel_called:
            return
        # The channel says exactly when the prompt is settled. This keeps a similar call from settling it.
        fingerprint = secrets.token_hex(8)
        try:
            with scope:
                if answerable is None:
                    self._report_blocked()
                else:
                    decision = await self._show_card(key, answerable.ask, fingerprint)
                    if decision and not scope.cancel_called:
                        await self._deliver(answerable, decision)
                await anyio.sleep_forever()
        finally:
            self._report_event(Kind.CALL_ENDED, Call(fingerprint, fingerprint=fingerprint))

    async def _show_card(self, key: Hashable, ask: Ask, fingerprint: str) -> Decision | None:
        call = replace(ask.call, fingerprint=fingerprint)
        decision = await self._port.ask(self._new_report(), replace(ask, call=call))
        if self._had_card is not None:
            remember(self._had_card, (self._session, key), None)
        return decision

    async def _deliver(self, answerable: Answerable, decision: Decision) -> None:
        try:
            await answerable.deliver(decision)
        except OSError as error:
            self._port.notice(f"Codex may not have your answer ({error}). Look at its own prompt.")
            self._report_blocked()

    def _new_report(self) -> Report:
        known = self._port.sessions().get(self._session)
        facts = Facts(process=known.process if known else None)
        return Report(self._session, time.time(), Source.CHANNEL, facts)

    def _report_blocked(self) -> None:
        self._report_event(Kind.PROMPT_SHOWN, Call(), label="input needed")

    def _report_event(self, kind: Kind, call: Call, label: str = "") -> None:
        # A report about a session that has ended would bring its row back.
        if self._session not in self._port.sessions():
            return
        report = self._new_report()
        report.events.append(Event(kind, report.at, Source.CHANNEL, call=call, label=label))
        self._port.ingest(report)
