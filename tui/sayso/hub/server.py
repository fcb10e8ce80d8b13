"""Running the hub on its socket. One connection's failure never touches another's."""

import contextlib
import os
import resource
import socket
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

import anyio
from anyio.abc import ByteStream, UNIXSocketStream
from anyio.lowlevel import checkpoint
from anyio.streams.buffered import BufferedByteStream

from sayso.agents import AGENTS
from sayso.core import jsonio
from sayso.hub import channels, control, hook_calls, listener
from sayso.hub.hub import Hub
from sayso.hub.requests import hand_back
from sayso.protocol import wire
from sayso.setup import launcher
from sayso.storage import paths
from sayso.system import crash, event_loop

_GREETING_PATIENCE = 10.0
_DESCRIPTORS = 4096
_AT_A_TIME = 3  # then keys and answers get their turn
_GATHER = 0.004
_LONGEST_LINGER = 24 * 3600.0
_CHECK_SOCKET_EVERY = 10.0
_HANG_UPS = (
    anyio.BrokenResourceError,
    anyio.ClosedResourceError,
    anyio.DelimiterNotFound,
    anyio.EndOfStream,
    anyio.IncompleteRead,
    ConnectionError,
    TimeoutError,
)


@contextlib.asynccontextmanager
async def running(
    wait: float | None = None, hosts: tuple[str, ...] = (), *, headless: bool = False
) -> AsyncIterator[Hub]:
    """Raises AlreadyRunning or UserError. On the way out, open requests go to an heir or are handed back."""
    with listener.claim(paths.socket()) as server:
        _raise_descriptor_limit()
        event_loop.ignore_late_wake_ups()
        # After each of its system calls, the loop would wait this long for a thread that reads files.
        sys.setswitchinterval(0.001)
        hub = Hub(wait, hosts, headless=headless)
        try:
            launcher.install()
        except OSError as error:
            hub.notice(f"Cannot write {paths.tilde(paths.launcher())}: {error.strerror}")
        await hub.look()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_accept, hub, server)
            handing_back = partial(hand_back.run, hub)
            for loop in (
                hub.poll,
                handing_back,
                hub.hosts.run,
                hub.outbox.run,
                hub.alerts.run,
                hub.quota.run,
            ):
                tasks.start_soon(_keep_going, hub, loop)
            for agent in AGENTS.values():
                if agent.has_channel:
                    tasks.start_soon(_keep_going, hub, partial(channels.follow, hub, agent))
            try:
                yield hub
            finally:
                hub.close()
                tasks.cancel_scope.cancel()


async def end_when_deserted(hub: Hub, scope: anyio.CancelScope) -> None:
    while not scope.cancel_called:
        await hub.until(lambda: not hub.viewers)
        # A little longer than the wait, so that what was open expires in the usual way.
        with anyio.move_on_after(min(hub.board.wait, _LONGEST_LINGER) + 1) as deserted:
            await hub.until(lambda: hub.viewers)
        if deserted.cancelled_caught:
            scope.cancel()


def _raise_descriptor_limit() -> None:
    # Each open request holds one, and macOS starts with 256.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (_DESCRIPTORS if hard < 0 else min(hard, _DESCRIPTORS), hard)
            )


async def _keep_going(hub: Hub, loop: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await loop()
        except Exception as error:
            hub.fault(crash.describe(error))
            await anyio.sleep(1)


async def _accept(hub: Hub, server: listener.Listener) -> None:
    room = anyio.Semaphore(wire.MAX_CONNECTIONS)

    async def serve(connection: socket.socket, pid: int) -> None:
        try:
            await _serve(hub, connection, pid)
        finally:
            room.release()

    def take(connection: socket.socket) -> None:
        try:
            pid, uid = listener.peer(connection)
            if uid == os.geteuid() and not hook_calls.take_whole(hub, connection) and room.value:
                room.acquire_nowait()
                connections.start_soon(serve, connection, pid)
                return
        except Exception as error:
            hub.fault(crash.describe(error))
        connection.close()

    async with anyio.create_task_group() as connections:
        while True:
            waiting_since = time.monotonic()
            with anyio.move_on_after(_CHECK_SOCKET_EVERY) as quiet:
                await anyio.wait_readable(server.socket)
            is_busy = time.monotonic() - waiting_since < _GATHER
            try:
                if quiet.cancelled_caught:
                    server.mend()
                while True:
                    for _ in range(_AT_A_TIME):
                        take(server.socket.accept()[0])
                    await checkpoint()
            except BlockingIOError:
                # In a flood, waking for each event would cost more than the event.
                if is_busy:
                    await anyio.sleep(_GATHER)
            except wire.UserError as refusal:
                hub.notice(str(refusal))
            except OSError:  # out of descriptors: those who wait give up by themselves
                await anyio.sleep(0.1)


def _send_now(connection: socket.socket, data: bytes) -> None:
    with contextlib.suppress(OSError):
        connection.send(data)


async def _serve(hub: Hub, connection: socket.socket, pid: int) -> None:
    try:
        with connection:
            async with await UNIXSocketStream.from_socket(connection) as stream:
                await _dispatch(hub, stream, pid, partial(_send_now, connection))
    except* _HANG_UPS:
        pass
    except* Exception as errors:
        hub.fault(crash.describe(errors))


async def _dispatch(hub: Hub, raw: ByteStream, pid: int, last_words: Callable[[bytes], None]) -> None:
    stream = BufferedByteStream(raw)
    with anyio.fail_after(_GREETING_PATIENCE):
        greeting = await stream.receive_until(b"\n", wire.MAX_GREETING)
    match greeting[: wire.MAX_GREETING].split():
        case [wire.GREETING, b"hook", header, payload] if header.isdigit() and payload.isdigit():
            await hook_calls.serve(hub, stream, int(header), int(payload), last_words)
        case [wire.GREETING, b"control"]:
            await control.serve(hub, stream, pid, last_words)
        case _:
            await stream.send(jsonio.dumps({"ok": False, "error": "this hub speaks sayso/1"}) + b"\n")
