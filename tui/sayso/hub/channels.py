"""Running an agent's own channel for as long as that agent is turned on."""

import copy
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial

import anyio

from sayso.agents.base import Agent
from sayso.config.schema import Config
from sayso.core.board import Board
from sayso.core.events import Facts, Report, SessionKey
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision
from sayso.hub.accounts import AccountsByAgent
from sayso.hub.intake import Intake
from sayso.hub.messages.inboxes import Inboxes, Send, Stop
from sayso.hub.requests.holder import Holder
from sayso.system.changes import Changes, Published


class Channel:
    """The hub's end of one agent's channel. It is the `Port` that the adapter is given."""

    def __init__(
        self,
        agent: Agent,
        changes: Changes,
        board: Board,
        config: Published[Config],
        intake: Intake,
        holder: Holder,
        inboxes: Inboxes,
        notify: Callable[[str], None],
    ) -> None:
        self._agent = agent
        self._other_folders: Callable[[], set[str]] = set  # those of accounts with channels of their own
        self._changes = changes
        self._board = board
        self._config = config
        self._intake = intake
        self._holder = holder
        self._inboxes = inboxes
        self._notify = notify

    async def run(self) -> None:
        while True:
            await self.until(lambda: self.mode is not Mode.OFF)
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._agent.run_channel, self)
                await self.until(lambda: self.mode is Mode.OFF)
                tasks.cancel_scope.cancel()

    async def run_for(self, accounts: Published[AccountsByAgent]) -> None:
        """Run one copy of this channel for each account, for as long as that is listed."""
        running: dict[str, anyio.CancelScope] = {}

        def wanted() -> dict[str, Agent]:
            return accounts.value.get(self._agent.name, {})

        def folders_besides(account_id: str) -> set[str]:
            others = {other_id: other for other_id, other in wanted().items() if other_id != account_id}
            return {*others, *(str(other.folder()) for other in others.values())}

        async def run_copy(account_id: str, account: Agent, scope: anyio.CancelScope) -> None:
            channel = copy.copy(self)
            channel._agent = account
            channel._other_folders = partial(folders_besides, account_id)
            with scope:
                await channel.run()

        async with anyio.create_task_group() as tasks:
            while True:
                await self.until(lambda: wanted().keys() != running.keys())
                for account_id in running.keys() - wanted().keys():
                    running.pop(account_id).cancel()
                for account_id in wanted().keys() - running.keys():
                    running[account_id] = anyio.CancelScope()
                    tasks.start_soon(run_copy, account_id, wanted()[account_id], running[account_id])

    @property
    def mode(self) -> Mode:
        return self._config.value.agents.get(self._agent.name, Mode.OFF)

    def sessions(self) -> Mapping[SessionKey, Facts]:
        sessions = self._board.sessions.copy().items()  # a copy, since threads call this too
        own = {key: session.facts for key, session in sessions if key.agent == self._agent.name}
        others = self._other_folders()
        return {key: facts for key, facts in own.items() if facts.account not in others}

    def ingest(self, report: Report) -> None:
        self._intake.ingest(report)

    hear = ingest  # the first release's name

    def notice(self, text: str) -> None:
        self._notify(text)

    async def until(self, condition: Callable[[], object]) -> None:
        await self._changes.until(condition)

    async def until_on_disk(self, condition: Callable[[], object]) -> None:
        await self._changes.until_on_disk(condition)

    async def ask(self, report: Report, ask: Ask) -> Decision | None:
        ending = await self._holder.decide(report, ask)
        return ending.decision if ending else None

    def inbox(self, key: SessionKey, send: Send) -> AbstractContextManager[None]:
        return self._inboxes.open(key, send)

    def interrupter(self, key: SessionKey, stop: Stop) -> AbstractContextManager[None]:
        return self._inboxes.open_interrupter(key, stop)
