"""The channel to Codex's desktop app, for the questions and prompts that fire no hook.

Each thread has an owner, one of the app's clients. The owner streams the thread's state to its followers.
"""

import contextlib
import os
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio
from anyio.abc import TaskGroup

from sayso.agents.base import Port
from sayso.agents.codex import desktop_state, requests
from sayso.agents.codex.channel_state import ChannelState
from sayso.agents.codex.connection import Rejected, first_socket, keep_connected
from sayso.agents.codex.desktop_ipc import Router
from sayso.agents.codex.desktop_state import DesktopPrompt
from sayso.agents.codex.open_prompts import Answerable, OpenPrompts, session_key
from sayso.core.jsonio import Json, table, tables, text
from sayso.core.request import Decision
from sayso.system import jsonl

_STREAM_VERSIONS = (11, 13)
_MIN_RETRY_DELAY = 0.5
_MAX_RETRY_DELAY = 30.0
_OWNER_CHECK_INTERVAL = 60.0
_UNKNOWN_VERSION = (
    "This Codex desktop app is of a version that Sayso cannot follow. Answer its questions there."
)
_OWNER_CHANGED = "Your answer was not sent: that window of the Codex app no longer has the thread open."


async def run(port: Port, folder: Path, state: ChannelState) -> None:
    socket = folder / "ipc" / "ipc.sock"
    older_socket = Path(os.environ.get("TMPDIR") or "/tmp", "codex-ipc", f"ipc-{os.geteuid()}.sock")
    had_card: dict[Hashable, None] = {}  # outlives a connection, since the next one lists the same prompts

    async def run_connection(path: Path) -> None:
        async with await anyio.connect_unix(path) as stream, anyio.create_task_group() as tasks:
            router = Router(stream)
            app = _DesktopApp(_Context(port, state, router, tasks, had_card))
            tasks.start_soon(router.read, app.on_broadcast)
            await router.initialize()
            await app.follow_sessions()

    await keep_connected(port, partial(first_socket, socket, older_socket), run_connection)


@dataclass(frozen=True, slots=True)
class _Context:
    """What the followers of one connection share."""

    port: Port
    state: ChannelState
    router: Router
    tasks: TaskGroup
    had_card: dict[Hashable, None]


class _DesktopApp:
    """Keeps a follower for each session on the board, and routes the app's broadcasts to them."""

    def __init__(self, context: _Context) -> None:
        self._context = context
        self._followers: dict[str, _ThreadFollower] = {}

    async def follow_sessions(self) -> None:
        while True:
            await self._context.port.until(lambda: self._threads_to_follow() != self._followers.keys())
            wanted = self._threads_to_follow()
            for thread_id in self._followers.keys() - wanted:
                self._followers.pop(thread_id).stop()
            for thread_id in wanted - self._followers.keys():
                follower = _ThreadFollower(self._context, thread_id)
                self._followers[thread_id] = follower
                self._context.tasks.start_soon(follower.run)

    def _threads_to_follow(self) -> set[str]:
        # The daemon's threads get their cards from the daemon's channel.
        on_board = {key.id for key in self._context.port.sessions()}
        return on_board - self._context.state.daemon_threads

    def on_broadcast(self, message: Json) -> None:
        method = text(message, "method")
        params = table(message, "params")
        if method == "client-status-changed" and text(params, "status") != "connected":
            for follower in self._followers.values():
                follower.forget_owner(text(params, "clientId"))
        elif method == "thread-stream-state-changed" and params.get("hostId") in (None, "local"):
            addressee = self._followers.get(text(params, "conversationId"))
            if addressee and addressee.is_owned_by(message.get("sourceClientId")):
                addressee.on_change(table(params, "change"), message.get("version"))


class _ThreadFollower:
    """Finds one thread's owner, and follows the thread's state during each turn."""

    def __init__(self, context: _Context, thread_id: str) -> None:
        self._id = thread_id
        self._port = context.port
        self._channel_state = context.state
        self._router = context.router
        self._address = {"hostId": "local", "conversationId": thread_id}
        self._prompts = OpenPrompts(context.port, thread_id, context.tasks, context.had_card)
        self._scope = anyio.CancelScope()
        self._owner = ""  # a client id; empty while none is known
        self._stream_scope: anyio.CancelScope | None = None  # set while the state is streamed
        self._thread_state: Json | None = None  # None until the stream's first snapshot
        self._revision: object = None
        self._turn_is_over = False

    async def run(self) -> None:
        with self._scope:
            while True:
                self._owner = await self._wait_for_owner()
                with self._port.inbox(session_key(self._id), self._send_message):
                    while self._owner:
                        await self._follow_turn()

    def stop(self) -> None:
        self._scope.cancel()

    # The owner

    def is_owned_by(self, client_id: object) -> bool:
        return bool(self._owner) and self._owner == client_id

    def forget_owner(self, client_id: str) -> None:
        """Stop following, if this client is the owner."""
        if client_id == self._owner:
            self._owner = ""
            self._stop_streaming()

    async def _wait_for_owner(self) -> str:
        delay = _MIN_RETRY_DELAY
        while not (owner := await self._find_owner()):
            await anyio.sleep(delay)
            delay = min(delay * 2, _MAX_RETRY_DELAY)
        return owner

    async def _find_owner(self) -> str:
        try:
            reply = await self._router.request("thread-owner-discovery", self._address)
        except (Rejected, TimeoutError):
            return ""
        return text(reply, "handledByClientId")

    async def _check_owner(self) -> None:
        """Forget the owner if it no longer has the thread."""
        owner = self._owner
        if await self._find_owner() != owner:
            self.forget_owner(owner)

    # The stream

    async def _follow_turn(self) -> None:
        """A follower may keep a thread loaded, so between turns only the transcript is watched."""
        stamp = self._transcript_stamp()
        owner = self._owner
        self._turn_is_over = False
        try:
            with anyio.CancelScope() as self._stream_scope:
                await self._set_following(owner, following=True)
                while True:
                    await anyio.sleep(_OWNER_CHECK_INTERVAL)
                    await self._check_owner()
        finally:
            self._stop_streaming()
            with anyio.CancelScope(shield=True), contextlib.suppress(OSError):
                await self._set_following(owner, following=False)
        await anyio.sleep(_MIN_RETRY_DELAY)
        if self._turn_is_over:
            await self._port.until_on_disk(lambda: self._transcript_stamp() != stamp or not self._owner)
            await self._check_owner()

    def _transcript_stamp(self) -> object:
        facts = self._port.sessions().get(session_key(self._id))
        return jsonl.stamp(facts.transcript) if facts and facts.transcript else None

    async def _set_following(self, owner: str, *, following: bool) -> None:
        params = {**self._address, "following": following}
        await self._router.broadcast("thread-stream-following-changed", params, to=owner)

    def _stop_streaming(self) -> None:
        if self._stream_scope:
            self._stream_scope.cancel()
        self._stream_scope = None
        self._thread_state = None
        self._prompts.close_all()

    def on_change(self, change: Json, version: object) -> None:
        if self._stream_scope is None:
            return
        if version not in _STREAM_VERSIONS:
            self._port.notice(_UNKNOWN_VERSION)
            self._thread_state = None
            self._prompts.close_all()
            return
        if self._thread_state is None and text(change, "type") != "snapshot":
            return
        try:
            self._thread_state = self._state_after(change)
        except ValueError:
            self._stop_streaming()  # following again brings a new snapshot
            return
        self._revision = change.get("revision")
        self._sync_prompts(self._thread_state)
        if not desktop_state.is_busy(self._thread_state) and self._transcript_stamp():
            self._turn_is_over = True
            self._stop_streaming()

    def _state_after(self, change: Json) -> Json:
        """Raises ValueError if the change does not fit the known state."""
        if text(change, "type") == "snapshot":
            return table(change, "conversationState")
        if text(change, "type") != "patches" or change.get("baseRevision") != self._revision:
            raise ValueError("a change was missed")
        state = self._thread_state
        for patch in tables(change, "patches"):
            state = desktop_state.apply_patch(state, patch)
        if not isinstance(state, dict):
            raise ValueError("not a state")
        return state

    # Prompts and messages

    def _sync_prompts(self, state: Json) -> None:
        pending = {prompt.key: prompt for prompt in desktop_state.pending_prompts(state)}
        self._prompts.close_all(keep=pending)
        for key, prompt in pending.items():
            self._prompts.open(key, self._answerable(prompt))

    def _answerable(self, prompt: DesktopPrompt) -> Answerable | None:
        if prompt.ask is None:
            return None
        tool = prompt.ask.call.tool
        if prompt.turn_id and self._channel_state.was_handled_by_hook(self._id, prompt.turn_id, tool):
            return None
        return Answerable(prompt.ask, partial(self._deliver, prompt))

    async def _deliver(self, prompt: DesktopPrompt, decision: Decision) -> None:
        params = prompt.reply_params(decision)
        if params is None:
            return
        # The owner's pending changes arrive before its reply. If the request is gone, they cancel this task.
        owner = self._owner
        if await self._find_owner() != owner:
            self._port.notice(_OWNER_CHANGED)
            self.forget_owner(owner)
            return
        await self._router.request(prompt.reply_method, {"conversationId": self._id, **params}, to=owner)

    async def _send_message(self, message: str) -> None:
        await self._check_owner()
        if not self._owner:
            raise ConnectionError("the Codex app no longer has this thread open")
        request = {"threadId": self._id, "input": requests.user_input(message)}
        params = {**self._address, "turnStart": {"request": request, "context": {}}}
        await self._router.request("thread-follower-start-turn", params, to=self._owner, version=2)
