"""Codex's shared daemon, with Sayso as a second client beside each window.

A subscriber keeps a thread loaded, so Sayso subscribes only while a turn runs.
"""

import contextlib
import re
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from sayso.agents.base import Port
from sayso.agents.codex import mid_turn, patch, requests, transcript
from sayso.agents.codex.connection import Rejected, keep_connected
from sayso.agents.codex.insight import Insight
from sayso.agents.codex.loaded import locked_at
from sayso.agents.codex.prompts import Prompts, key_of
from sayso.core.actions import FileChange
from sayso.core.jsonio import Json, table, tables, text
from sayso.core.request import Decision
from sayso.core.session import remember
from sayso.system import jsonl

if TYPE_CHECKING:
    from sayso.agents.codex.app_server import AppServer

# A thread's lock and its first turn both come a moment before the daemon takes calls about it.
_RETRIES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_WINDOW_TOOLS = "codex_tui"


async def follow(port: Port, folder: Path, insight: Insight) -> None:
    socket = folder / "app-server-control" / "app-server-control.sock"

    def locate() -> Path | None:
        # The daemon names its threads' originator after its first client, which must not be Sayso.
        pid = (jsonl.read_object(folder / "app-server-daemon" / "daemon.pid") or {}).get("pid")
        in_use = any(facts.process and facts.process.pid == pid for facts in port.sessions().values())
        return socket if in_use else None

    async def converse(path: Path) -> None:
        from sayso.agents.codex import app_server

        async with app_server.connect(path) as server, anyio.create_task_group() as tasks:
            daemon = _Daemon(port, folder, insight, server, tasks)
            tasks.start_soon(server.read, daemon.hear)
            await server.greet()
            loaded = (await server.call("thread/loaded/list")).get("data")
            for thread_id in loaded if isinstance(loaded, list) else ():
                daemon.thread(str(thread_id))

    await keep_connected(port, locate, converse)


class _Daemon:
    def __init__(
        self, port: Port, folder: Path, insight: Insight, server: "AppServer", tasks: TaskGroup
    ) -> None:
        self.port, self.folder, self.insight, self.server, self.tasks = port, folder, insight, server, tasks
        self._threads: dict[str, _Thread] = {}

    def thread(self, thread_id: str) -> "_Thread":
        if thread_id not in self._threads:
            self._threads[thread_id] = thread = _Thread(self, thread_id)
            self.insight.served.add(thread_id)
            self.tasks.start_soon(thread.run)
        return self._threads[thread_id]

    def hear(self, message: Json) -> None:
        method, params = text(message, "method"), table(message, "params")
        thread_id = text(params, "threadId") or text(table(params, "thread"), "id")
        if method == "thread/closed" or table(params, "status").get("type") == "notLoaded":
            if thread := self._threads.pop(thread_id, None):
                thread.end()
        elif thread_id in self._threads or (
            thread_id and method in ("thread/started", "thread/status/changed")
        ):
            self.thread(thread_id).hear(method, params, message.get("id"))


class _Thread:
    def __init__(self, daemon: _Daemon, thread_id: str) -> None:
        self._daemon, self._id = daemon, thread_id
        self._server, self._insight = daemon.server, daemon.insight
        self._prompts = Prompts(daemon.port, thread_id, daemon.tasks)
        self._scope = anyio.CancelScope()
        self._changed = anyio.Event()
        self._about: Json = {}
        self._is_active: bool | None = None
        self._is_subscribed = False
        self._own_resumes = 0
        self._questions: list[str] = []
        self._patches: dict[str, tuple[FileChange, ...]] = {}

    @property
    def _is_main(self) -> bool:
        """A subagent's prompt stays up in the window when a second client answers it. It keeps the hook."""
        about = self._about
        is_own = about.get("sessionId") in (None, self._id) and not about.get("parentThreadId")
        return (
            bool(about)
            and is_own
            and not about.get("ephemeral")
            and not isinstance(about.get("source"), dict)
        )

    def end(self) -> None:
        self._scope.cancel()
        self._insight.served.discard(self._id)
        self._insight.drop(self._id)
        self._prompts.close_all()

    def hear(self, method: str, params: Json, request_id: object) -> None:
        item, resolved = table(params, "item"), params.get("requestId")
        if method == "thread/status/changed":
            self._set_status(table(params, "status"))
        elif method == "item/started" and text(item, "type") == "fileChange":
            remember(self._patches, text(item, "id"), requests.file_changes(item))
        elif method == "item/completed" and self._is_main:
            self._take_item(item, text(params, "turnId"))
        elif method == "turn/completed":
            while self._questions:
                self._prompts.close(self._questions.pop())
        elif method == "serverRequest/resolved" and isinstance(resolved, int | str):
            self._prompts.close(resolved)
        elif method in ("thread/goal/cleared", "thread/goal/updated") and not params.get("turnId"):
            # Every client is told of a thread's goal when any of them resumes it.
            if self._own_resumes:
                self._own_resumes -= 1
            else:
                remember(self._insight.resumed, self._id, time.time())
        elif method in requests.FOR_A_PERSON and isinstance(request_id, int | str) and self._is_main:
            self._open(method, params, request_id)

    def _set_status(self, status: Json) -> None:
        self._is_active = text(status, "type") == "active"
        if not self._is_active:
            self._insight.drop(self._id)
            self._prompts.close_all()
            self._patches.clear()
        elif self._is_main or not self._about:
            self._insight.expect(self._id)
        self._changed.set()

    def _take_item(self, item: Json, turn: str) -> None:
        for key in mid_turn.answered_by(item):
            self._prompts.close(key)
        for asked in mid_turn.asked_by(item):
            self._questions.append(asked.key)
            self._prompts.open(asked.key, (asked.ask, partial(self._steer, asked, turn)))

    async def _steer(self, asked: mid_turn.Asked, turn: str, decision: Decision) -> None:
        if reply := asked.reply(decision):
            message = requests.user_input(reply)
            await self._server.call("turn/steer", threadId=self._id, expectedTurnId=turn, input=message)

    def _open(self, method: str, params: Json, request_id: int | str) -> None:
        posed = self._read(method, params)
        if posed is None or self._insight.hook_had(self._id, text(params, "turnId"), posed.ask.call.tool):
            self._prompts.open(request_id, None)
            return

        async def deliver(decision: Decision) -> None:
            await self._server.answer(request_id, posed.result(decision))

        self._prompts.open(request_id, (posed.ask, deliver))

    def _read(self, method: str, params: Json) -> requests.Posed | None:
        if method == requests.FILES:
            # A request that was up before the subscription is sent again, but not the patch that it is about.
            item, rollout = text(params, "itemId"), text(self._about, "path")
            changes = self._patches.get(item) or patch.parse(transcript.patch_of(rollout, item)) or ()
            return requests.files(params, changes, text(self._about, "cwd"))
        readers = {
            requests.COMMAND: requests.command,
            requests.QUESTIONS: requests.questions,
            requests.ELICITATION: requests.tool_call,
        }
        return readers[method](params) if method in readers else None

    async def run(self) -> None:
        try:
            with self._scope:
                self._about = table(await self._ask("thread/read"), "thread")
                if self._is_active is None:
                    self._set_status(table(self._about, "status"))
                inbox = self._daemon.port.inbox(key_of(self._id), self._send_message)
                with inbox if self._is_main else contextlib.nullcontext():
                    async with anyio.create_task_group() as tasks:
                        tasks.start_soon(self._find_loader)
                        await self._subscribe_while_active()
        finally:
            # Once it has ended, the same thread may have been loaded again.
            if not self._scope.cancel_called:
                self.end()

    async def _ask(self, method: str, **params: object) -> Json:
        """Empty if the daemon keeps refusing."""
        for pause in _RETRIES:
            with contextlib.suppress(Rejected):
                return await self._server.call(method, threadId=self._id, **params)
            await anyio.sleep(pause)
        return {}

    async def _subscribe_while_active(self) -> None:
        while True:
            changed = self._changed = anyio.Event()
            if self._is_active and self._is_main and not self._is_subscribed:
                await self._subscribe()
            if self._is_active and self._is_subscribed:
                self._insight.follow(self._id)
            else:
                self._insight.drop(self._id)
            if not self._is_active:
                # The daemon also subscribes every client to each new subagent, unasked.
                self._is_subscribed = False
                await self._ask("thread/unsubscribe")
            await changed.wait()

    async def _subscribe(self) -> None:
        self._own_resumes += 1
        resumed = await self._ask("thread/resume", excludeTurns=True)
        self._is_subscribed = bool(resumed)
        self._about = table(resumed, "thread") or self._about
        self._own_resumes -= not resumed

    async def _find_loader(self) -> None:
        """A window that resumes an idle thread loads it afresh, under a new lock."""
        loaded_at = partial(locked_at, self._daemon.folder, self._id)
        known = 0.0

        def is_new() -> bool:
            return loaded_at() not in (known, 0.0)

        while not self._about.get("ephemeral"):
            await self._daemon.port.until(is_new)
            known = loaded_at()
            if (port := await self._loaders_port()) is not None:
                remember(self._insight.ports, (self._id, known), port, limit=1024)

    async def _loaders_port(self) -> int | None:
        if self._about and not self._is_main:
            return 0
        # With a name, the daemon starts no MCP server to answer.
        listed = await self._ask("mcpServerStatus/list", serverName=_WINDOW_TOOLS, detail="toolsAndAuthOnly")
        for server in tables(listed, "data"):
            origin = re.fullmatch(r"http://127\.0\.0\.1:(\d{1,5})", text(server, "httpOrigin"))
            if origin and text(server, "name") == _WINDOW_TOOLS:
                return int(origin[1])
        return None if text(self._about, "originator") in ("", "codex-tui") else 0

    async def _send_message(self, message: str) -> None:
        await self._server.call("turn/start", threadId=self._id, input=requests.user_input(message))
