"""What the daemon's and the desktop app's channels share: reconnecting, and waiting for replies."""

import os
import stat
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import anyio

from sayso.agents.base import Port
from sayso.core.jsonio import Json

MAX_MESSAGE_BYTES = 256 * 1024 * 1024
CONNECTION_LOST = "the connection was lost"
_REPLY_TIMEOUT = 15.0
_MIN_RETRY_DELAY = 1.0
_MAX_RETRY_DELAY = 60.0


class Rejected(OSError):
    """The other side answered with an error."""


class _SocketId(NamedTuple):
    """Changes when a server restarts and binds the same path."""

    inode: int
    modified_ns: int


def _socket_id(path: Path) -> _SocketId | None:
    """None unless it is a socket of this user's, in a folder of this user's."""
    try:
        file = os.stat(path)
        folder = os.stat(path.parent)
    except OSError:
        return None
    if stat.S_ISSOCK(file.st_mode) and file.st_uid == folder.st_uid == os.geteuid():
        return _SocketId(file.st_ino, file.st_mtime_ns)
    return None


def first_socket(*paths: Path) -> Path | None:
    return next((path for path in paths if _socket_id(path)), None)


async def keep_connected(
    port: Port, find_socket: Callable[[], Path | None], run_connection: Callable[[Path], Awaitable[None]]
) -> None:
    """Stay connected while there are sessions and a socket. One that fails is tried less and less often."""
    last_tried: _SocketId | None = None
    retry_at = 0.0
    retry_delay = _MIN_RETRY_DELAY

    def socket_to_try() -> Path | None:
        path = find_socket() if port.sessions() else None
        socket_id = _socket_id(path) if path else None
        if socket_id is None:
            return None
        if socket_id == last_tried and time.monotonic() < retry_at:
            return None
        return path

    while True:
        await port.until(port.sessions)
        await port.until_on_disk(socket_to_try)
        path = await anyio.to_thread.run_sync(socket_to_try, abandon_on_cancel=True)
        if path is None:
            continue
        last_tried = await anyio.to_thread.run_sync(_socket_id, path, abandon_on_cancel=True)
        connected_at = time.monotonic()
        try:
            await run_connection(path)
        except* OSError:
            pass
        if time.monotonic() - connected_at > _MAX_RETRY_DELAY:
            retry_delay = _MIN_RETRY_DELAY
        else:
            retry_delay = min(retry_delay * 2, _MAX_RETRY_DELAY)
        retry_at = time.monotonic() + retry_delay


@dataclass
class _PendingReply:
    arrived: anyio.Event = field(default_factory=anyio.Event)
    message: Json | None = None  # empty if the connection was lost


class PendingReplies:
    """Matches replies to the requests that were sent on one connection."""

    def __init__(self) -> None:
        self._pending: dict[str, _PendingReply] = {}

    async def send_and_wait(self, request_id: str, send: Callable[[], Awaitable[None]]) -> Json:
        """Raises OSError, also if no reply comes."""
        reply = self._pending[request_id] = _PendingReply()
        try:
            with anyio.move_on_after(_REPLY_TIMEOUT):
                await send()
                await reply.arrived.wait()
        finally:
            del self._pending[request_id]
        if reply.message is None:
            raise TimeoutError("it did not reply")
        if not reply.message:
            raise ConnectionError(CONNECTION_LOST)
        return reply.message

    def resolve(self, request_id: object, message: Json) -> None:
        """Only the first reply to a request counts."""
        reply = self._pending.get(request_id) if isinstance(request_id, str) else None
        if reply and reply.message is None:
            reply.message = message
            reply.arrived.set()

    def fail_all(self) -> None:
        for request_id in self._pending:
            self.resolve(request_id, {})
