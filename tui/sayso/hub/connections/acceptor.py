"""Accepting connections, and reading the first line of each. One's failure never touches another."""

import contextlib
import os
import socket
import time
from functools import partial
from typing import NamedTuple

import anyio
from anyio.abc import TaskGroup, UNIXSocketStream
from anyio.lowlevel import checkpoint
from anyio.streams.buffered import BufferedByteStream

from sayso.core import jsonio
from sayso.hub import listener
from sayso.hub.connections import hook_calls
from sayso.hub.connections.control import ControlService
from sayso.hub.connections.hook_calls import HookService
from sayso.hub.listener import Listener
from sayso.hub.notices import Notices
from sayso.hub.tracer import Tracer
from sayso.protocol import wire

_GREETING_TIMEOUT = 10.0
_ACCEPTS_PER_TURN = 3  # then keys and answers get their turn
# In a flood, waking for each event would cost more than the event. So they are left to gather this long.
_FLOOD_DELAY = 0.004
_SOCKET_CHECK_INTERVAL = 10.0
_OUT_OF_DESCRIPTORS_DELAY = 0.1
_HANG_UPS = (
    anyio.BrokenResourceError,
    anyio.ClosedResourceError,
    anyio.DelimiterNotFound,
    anyio.EndOfStream,
    anyio.IncompleteRead,
    ConnectionError,
    TimeoutError,
)


class _FrameSizes(NamedTuple):
    header: int
    payload: int


class _AcceptedSocket(socket.socket):
    """A connection that can be read to its end after the peer has closed."""

    def getpeername(self) -> str:
        # anyio asks, to see that it is connected. macOS refuses once a status hook has sent and closed.
        return ""


class Acceptor:
    """Hands each connection of this user's to the hook service or the control service."""

    def __init__(
        self,
        listening: Listener,
        hooks: HookService,
        control: ControlService,
        notices: Notices,
        tracer: Tracer,
    ) -> None:
        self._listening = listening
        self._hooks = hooks
        self._control = control
        self._notices = notices
        self._tracer = tracer
        self._open_connections = 0

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            while True:
                idle_since = time.monotonic()
                with anyio.move_on_after(_SOCKET_CHECK_INTERVAL) as timeout:
                    await anyio.wait_readable(self._listening.socket)
                is_flood = time.monotonic() - idle_since < _FLOOD_DELAY
                try:
                    if timeout.cancelled_caught:
                        self._listening.repair()
                    await self._accept_all(tasks)
                except wire.UserError as error:
                    self._notices.add(str(error))
                except OSError:  # those who wait give up by themselves
                    await anyio.sleep(_OUT_OF_DESCRIPTORS_DELAY)
                if is_flood:
                    await anyio.sleep(_FLOOD_DELAY)

    async def _accept_all(self, tasks: TaskGroup) -> None:
        with contextlib.suppress(BlockingIOError):
            while True:
                for _ in range(_ACCEPTS_PER_TURN):
                    connection, _address = self._listening.socket.accept()
                    self._take(connection, tasks)
                await checkpoint()

    def _take(self, connection: socket.socket, tasks: TaskGroup) -> None:
        try:
            peer = listener.peer(connection)
            needs_task = peer.uid == os.geteuid() and not self._take_whole_status(connection, peer.pid)
        except Exception as error:
            self._notices.fault("hook call", error)
            needs_task = False
        if not needs_task:
            connection.close()
        elif self._open_connections >= wire.MAX_CONNECTIONS:
            self._tracer.on_dropped("there are too many connections")
            connection.close()
        else:
            self._open_connections += 1
            tasks.start_soon(self._serve, _AcceptedSocket(fileno=connection.detach()), peer.pid)

    def _take_whole_status(self, connection: socket.socket, pid: int) -> bool:
        """Deal with a status event that has arrived in full, as most have. Returns whether it was one.

        A task and a stream for each would cost more than the event, and 1,000 a second could not be taken.
        """
        try:
            data = connection.recv(hook_calls.MAX_DECODED_IN_PLACE, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError:
            return False
        greeting, newline, body = data.partition(b"\n")
        sizes = _frame_sizes(greeting)
        if not newline or sizes is None or len(body) != sizes.header + sizes.payload:
            return False
        incoming = hook_calls.parse_header(body[: sizes.header], pid)
        if not hook_calls.is_status(incoming.hook):
            return False
        connection.recv(len(data))  # left unread, it would reset the connection
        self._hooks.take_status(incoming, body[sizes.header :])
        return True

    async def _serve(self, connection: socket.socket, pid: int) -> None:
        try:
            with connection:
                async with await UNIXSocketStream.from_socket(connection) as stream:
                    await self._greet(BufferedByteStream(stream), connection, pid)
        except* _HANG_UPS:
            pass
        except* Exception as errors:
            self._notices.fault("connection", errors)
        finally:
            self._open_connections -= 1

    async def _greet(self, stream: BufferedByteStream, connection: socket.socket, pid: int) -> None:
        with anyio.fail_after(_GREETING_TIMEOUT):
            greeting = await stream.receive_until(b"\n", wire.MAX_GREETING)
        send_on_shutdown = partial(_send_without_waiting, connection)
        if sizes := _frame_sizes(greeting):
            await self._hooks.serve(stream, sizes.header, sizes.payload, pid, send_on_shutdown)
        elif _words(greeting) == _words(wire.CONTROL):
            await self._control.serve(stream, pid, send_on_shutdown)
        else:
            await stream.send(jsonio.dumps({"ok": False, "error": "this hub speaks sayso/1"}) + b"\n")


def _words(greeting: bytes) -> list[bytes]:
    return greeting[: wire.MAX_GREETING].split()


def _frame_sizes(greeting: bytes) -> _FrameSizes | None:
    """None unless the greeting is a hook's."""
    match _words(greeting):
        case [wire.GREETING, b"hook", header, payload] if header.isdigit() and payload.isdigit():
            return _FrameSizes(int(header), int(payload))
    return None


def _send_without_waiting(connection: socket.socket, data: bytes) -> None:
    with contextlib.suppress(OSError):
        connection.send(data)
