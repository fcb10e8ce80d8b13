"""Counting the calls that each rule has answered."""

import time

import anyio

from sayso.core.bounded import remember
from sayso.core.events import SessionKey
from sayso.core.request import Ending, Request
from sayso.storage import rule_use
from sayso.storage.rule_use import Use
from sayso.storage.writer import Writer


class RuleCounter:
    """A call counts once, even if it passes the gate and its agent then asks about it."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._record = writer.appender(rule_use.file(), rule_use.record)
        self._passed: dict[tuple[SessionKey, str], tuple[str, ...]] = {}

    def on_passed_gate(self, request: Request, rule_ids: tuple[str, ...]) -> None:
        remember(self._passed, _call_of(request), rule_ids)
        self._count(rule_ids)

    def on_ending(self, ending: Ending) -> None:
        if self._passed.pop(_call_of(ending.request), None) != ending.rules:
            self._count(ending.rules)

    async def read(self) -> dict[str, Use]:
        await self._writer.flush()
        return await anyio.to_thread.run_sync(rule_use.load, abandon_on_cancel=True)

    def _count(self, rule_ids: tuple[str, ...]) -> None:
        for rule_id in dict.fromkeys(rule_ids):
            self._record((rule_id, time.time()))


def _call_of(request: Request) -> tuple[SessionKey, str]:
    return request.session, request.ask.call.fingerprint
