"""Following the desktop app's threads, for the questions and prompts that fire no hook."""

import contextlib
import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from sayso.agents.base import Port
from sayso.agents.codex import desktop_state, requests
from sayso.agents.codex.connection import Rejected, first_socket, keep_connected
from sayso.agents.codex.desktop_ipc import Router
from sayso.agents.codex.desktop_state import Waiting
from sayso.agents.codex.insight import Insight
from sayso.agents.codex.prompts import Prompts, key_of
from sayso.core.jsonio import Json, table, tables, text
from sayso.core.request import Decision
from sayso.system import jsonl

_STREAM_VERSIONS = (11, 13)
_FIRST_SEARCH, _LAST_SEARCH = 0.5, 30.0
_CHECK_OWNER_EVERY = 60.0
_UNKNOWN_VERSION = (
    "This Codex desktop app is of a version that Sayso cannot follow. Answer its questions there."
)


async def follow(port: Port, folder: Path, insight: Insight) -> None:
    older = Path(os.environ.get("TMPDIR") or "/tmp", "codex-ipc", f"ipc-{os.geteuid()}.sock")
    spent: dict[Hashable, None] = {}

    async def converse(path: Path) -> None:
        async with await anyio.connect_unix(path) as stream, anyio.create_task_group() as tasks:
            app = _App(port, insight, Router(stream), tasks, spent)
            tasks.start_soon(app.router.read, app.hear)
            await app.router.greet()
            await app.follow_the_board()

    await keep_connected(port, partial(first_socket, folder / "ipc" / "ipc.sock", older), converse)


@dataclass
class _App:
    port: Port
    insight: Insight
    router: Router
    tasks: TaskGroup
    spent: dict[Hashable, None]
    threads: dict[str, "_Thread"] = field(default_factory=dict)

    def _wanted(self) -> set[str]:
        # What the daemon holds gets its cards from there.
        return {key.id for key in self.port.sessions()} - self.insight.served

    async def follow_the_board(self) -> None:
        while True:
            await self.port.until(lambda: self._wanted() != self.threads.keys())
            wanted = self._wanted()
            for thread_id in self.threads.keys() - wanted:
                self.threads.pop(thread_id).scope.cancel()
            for thread_id in wanted - self.threads.keys():
                self.threads[thread_id] = _Thread(self, thread_id)
                self.tasks.start_soon(self.threads[thread_id].run)

    def hear(self, message: Json) -> None:
        method, params = text(message, "method"), table(message, "params")
        if method == "client-status-changed" and text(params, "status") != "connected":
            for each in self.threads.values():
                each.lose(text(params, "clientId"))
        elif method == "thread-stream-state-changed" and params.get("hostId") in (None, "local"):
            thread = self.threads.get(text(params, "conversationId"))
            if thread and thread.owner and thread.owner == message.get("sourceClientId"):
                thread.change(table(params, "change"), message.get("version"))


class _Thread:
    def __init__(self, app: _App, thread_id: str) -> None:
        self._app, self._id, self._router = app, thread_id, app.router
        self._address = {"hostId": "local", "conversationId": thread_id}
        self._prompts = Prompts(app.port, thread_id, app.tasks, app.spent)
        self.scope = anyio.CancelScope()
        self.owner = ""
        self._state: Json | None = None
        self._revision: object = None
        self._streaming: anyio.CancelScope | None = None
        self._is_finished = False

    async def run(self) -> None:
        with self.scope:
            while True:
                self.owner = await self._search()
                with self._app.port.inbox(key_of(self._id), self._send_message):
                    while self.owner:
                        await self._follow_a_turn()

    async def _search(self) -> str:
        pause = _FIRST_SEARCH
        while not (owner := await self._find_owner()):
            await anyio.sleep(pause)
            pause = min(pause * 2, _LAST_SEARCH)
        return owner

    async def _find_owner(self) -> str:
        with contextlib.suppress(Rejected, TimeoutError):
            return text(
                await self._router.request("thread-owner-discovery", self._address), "handledByClientId"
            )
        return ""

    async def _check_owner(self) -> bool:
        if (owner := self.owner) != await self._find_owner():
            self.lose(owner)
        return bool(self.owner)

    async def _follow_a_turn(self) -> None:
        """A follower may keep a thread loaded, so between turns only the transcript is watched."""
        written, owner = self._written(), self.owner
        self._is_finished = False
        try:
            with anyio.CancelScope() as self._streaming:
                await self._set_following(owner, True)
                while True:
                    await anyio.sleep(_CHECK_OWNER_EVERY)
                    await self._check_owner()
        finally:
            self._stop_streaming()
            with anyio.CancelScope(shield=True), contextlib.suppress(OSError):
                await self._set_following(owner, False)
        await anyio.sleep(_FIRST_SEARCH)
        if self._is_finished:
            await self._app.port.until(lambda: self._written() != written or not self.owner)
            await self._check_owner()

    def _written(self) -> object:
        facts = self._app.port.sessions().get(key_of(self._id))
        return jsonl.stamp(facts.transcript) if facts and facts.transcript else None

    async def _set_following(self, owner: str, following: bool) -> None:
        params = {**self._address, "following": following}
        await self._router.broadcast("thread-stream-following-changed", params, owner)

    def _stop_streaming(self) -> None:
        if self._streaming:
            self._streaming.cancel()
        self._streaming = self._state = None
        self._prompts.close_all()

    def lose(self, client: str) -> None:
        if client == self.owner:
            self.owner = ""
            self._stop_streaming()

    def change(self, change: Json, version: object) -> None:
        if self._streaming is None:
            return
        if version not in _STREAM_VERSIONS:
            self._app.port.notice(_UNKNOWN_VERSION)
            self._state = None
            self._prompts.close_all()
        elif self._state is not None or text(change, "type") == "snapshot":
            try:
                self._state, self._revision = self._changed(change), change.get("revision")
            except ValueError:
                self._stop_streaming()  # following again brings a snapshot
            else:
                self._show(self._state)

    def _changed(self, change: Json) -> Json:
        """Raises ValueError."""
        if text(change, "type") == "snapshot":
            return table(change, "conversationState")
        if text(change, "type") != "patches" or change.get("baseRevision") != self._revision:
            raise ValueError("a change was missed")
        state = self._state
        for patch in tables(change, "patches"):
            state = desktop_state.patched(state, patch)
        if not isinstance(state, dict):
            raise ValueError("not a state")
        return state

    def _show(self, state: Json) -> None:
        waiting = {each.name: each for each in desktop_state.waiting(state)}
        self._prompts.close_all(but=waiting)
        for name, each in waiting.items():
            ask = each.ask
            if ask and each.turn and self._app.insight.hook_had(self._id, each.turn, ask.call.tool):
                ask = None
            self._prompts.open(name, (ask, partial(self._deliver, each)) if ask else None)
        if not desktop_state.is_busy(state) and self._written():
            self._is_finished = True
            self._stop_streaming()

    async def _deliver(self, waiting: Waiting, decision: Decision) -> None:
        if (params := waiting.params(decision)) is None:
            return
        # The owner's news comes ahead of its reply, and cancels this if the request is gone.
        if (owner := self.owner) != await self._find_owner():
            self._app.port.notice(
                "Your answer was not sent: that window of the Codex app has let the thread go."
            )
            self.lose(owner)
            return
        await self._router.request(waiting.method, {"conversationId": self._id, **params}, to=owner)

    async def _send_message(self, message: str) -> None:
        if not await self._check_owner():
            raise ConnectionError("the Codex app no longer has this thread open")
        start = {"request": {"threadId": self._id, "input": requests.user_input(message)}, "context": {}}
        params = {**self._address, "turnStart": start}
        await self._router.request("thread-follower-start-turn", params, to=self.owner, version=2)
