"""Control connections: a script's commands, a view that watches, or a trace."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass

import anyio
from anyio.abc import TaskGroup, TaskStatus
from anyio.streams.buffered import BufferedByteStream

from sayso.config.value_types import parse_host
from sayso.core import jsonio
from sayso.core.board import Board
from sayso.core.jsonio import Json
from sayso.hub import caller_check
from sayso.hub.dispatcher import Dispatcher
from sayso.hub.publisher import Publisher
from sayso.hub.tracer import Tracer
from sayso.hub.viewers import Viewer, Viewers
from sayso.protocol import wire
from sayso.protocol.command import from_message, op_of
from sayso.protocol.commands import Ping, Trace, Watch
from sayso.protocol.wire import UserError
from sayso.system import namespaces

_SCRIPT_TIMEOUT = 60.0
_MAX_COMMANDS_IN_PROGRESS = 64


@dataclass(frozen=True, slots=True)
class ControlService:
    """What every control connection uses."""

    dispatcher: Dispatcher
    publisher: Publisher
    tracer: Tracer
    viewers: Viewers
    board: Board
    notify: Callable[[str], None]
    started: anyio.Event  # until then, the board lacks the sessions that were already running

    async def serve(
        self, stream: BufferedByteStream, pid: int, send_on_shutdown: Callable[[bytes], None]
    ) -> None:
        await self.started.wait()
        viewer = Viewer(send_on_shutdown)
        try:
            async with anyio.create_task_group() as feeds:
                await _Connection(self, stream, pid, viewer, feeds).read_commands()
                feeds.cancel_scope.cancel()
        finally:
            self.viewers.detach(viewer)


class _Connection:
    """`watch`, `trace` and `ping` are about the connection itself. The dispatcher gets the rest."""

    def __init__(
        self, service: ControlService, stream: BufferedByteStream, pid: int, viewer: Viewer, feeds: TaskGroup
    ) -> None:
        self._service = service
        self._stream = stream
        self._pid = pid
        self._viewer = viewer
        # A view in a sandbox can answer nothing. No prompt is hidden for it, and it inherits no requests.
        self._is_foreign = namespaces.is_foreign(pid)
        viewer.attended = not self._is_foreign
        self._feeds = feeds
        self._sending = anyio.Lock()
        self._slots = anyio.Semaphore(_MAX_COMMANDS_IN_PROGRESS)
        self._is_watching = False
        self._is_tracing = False
        self._has_pinged = False

    async def read_commands(self) -> None:
        # A client may close its sending side and still read the replies, so this group waits for them.
        async with anyio.create_task_group() as answering:
            with contextlib.suppress(anyio.IncompleteRead):
                while True:
                    with anyio.fail_after(self._silence_timeout()):
                        await self._slots.acquire()
                        line = await self._stream.receive_until(b"\n", wire.MAX_COMMAND)
                    await self._take(jsonio.load_object(line), answering)

    async def _take(self, message: Json | None, answering: TaskGroup) -> None:
        if message is None:
            self._slots.release()
            await self._send({"ok": False, "error": "a command is one JSON object on one line"})
        elif message.get("op") in (op_of(Watch), op_of(Trace), op_of(Ping)):
            # Before the next line is read, since these set its timeout.
            reply = await self._apply_to_connection(message)
            answering.start_soon(self._finish_command, message, reply)
        else:
            answering.start_soon(self._dispatch, message)

    def _silence_timeout(self) -> float:
        if self._has_pinged:
            return 2 * wire.SILENCE_TIMEOUT  # a view that pings is gone once it stops
        if self._is_watching or self._is_tracing:
            return math.inf
        return _SCRIPT_TIMEOUT

    async def _apply_to_connection(self, message: Json) -> Json | None:
        try:
            if message["op"] == op_of(Watch):
                self._watch(from_message(Watch, message))
                return None  # the first snapshot is its reply
            if message["op"] == op_of(Trace):
                await self._trace(from_message(Trace, message))
            else:
                self._ping(from_message(Ping, message))
        except UserError as error:
            return {"ok": False, "error": str(error)}
        return {"ok": True, "result": None}

    async def _dispatch(self, message: Json) -> None:
        try:
            reply = {"ok": True, "result": await self._service.dispatcher.run(message, self._pid)}
        except UserError as error:
            reply = {"ok": False, "error": str(error)}
        await self._finish_command(message, reply)

    async def _finish_command(self, message: Json, reply: Json | None) -> None:
        self._slots.release()
        if reply:
            await self._send({"seq": message.get("seq"), **reply})

    async def _send(self, message: Json) -> None:
        async with self._sending:
            await self._stream.send(jsonio.dumps(message) + b"\n")

    def _ping(self, command: Ping) -> None:
        self._has_pinged = True
        self._viewer.attended = command.attended and not self._is_foreign
        self._viewer.has_phone = command.has_phone and not self._is_foreign

    def _watch(self, command: Watch) -> None:
        if self._is_watching:
            return
        self._is_watching = True
        self._viewer.heir = command.heir and not self._is_foreign
        if command.hosts:
            try:
                caller_check.require_person(self._service.board, self._pid)
                self._viewer.hosts = tuple(map(parse_host, command.hosts))
            except (UserError, ValueError) as error:
                self._service.notify(str(error))
        if not command.passive:
            self._service.viewers.attach(self._viewer)
        self._feeds.start_soon(self._send_snapshots, command.own)

    async def _send_snapshots(self, own: bool) -> None:
        is_person = caller_check.is_person(self._service.board, self._pid)
        async for snapshot in self._service.publisher.snapshots(own=own):
            await self._send({"snapshot": snapshot if is_person else snapshot.without_presence()})

    async def _trace(self, command: Trace) -> None:
        if command.host:
            raise UserError("that works on this machine only")
        if self._is_tracing:
            raise UserError("this connection is already tracing")
        if command.content:
            caller_check.require_person(self._service.board, self._pid)
        self._is_tracing = True
        await self._feeds.start(self._send_trace, command.content)

    async def _send_trace(self, content: bool, task_status: TaskStatus[None]) -> None:
        with self._service.tracer.subscribe(content=content) as subscription:
            task_status.started()
            async for entry in subscription.entries():
                await self._send({"trace": entry})
