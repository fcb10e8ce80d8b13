"""Owning the socket: a private folder, a lock taken before binding, and peers checked."""

import contextlib
import fcntl
import os
import socket
import stat
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from sayso.protocol.wire import UserError


class AlreadyRunning(Exception):
    """Another process holds the lock."""


def _private_folder(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with contextlib.suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise UserError(f"{folder} is not a folder of your own, so the socket cannot go there")
    if stat.S_IMODE(found.st_mode) != 0o700:
        folder.chmod(0o700)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        found = path.lstat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


class Listener:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock, self._lock_path = -1, path.with_suffix(".lock")
        self._bound: tuple[int, int] | None = None
        self.socket = socket.socket(socket.AF_UNIX)

    def _take_lock(self) -> None:
        held = os.fstat(self._lock) if self._lock >= 0 else None
        if held and (held.st_dev, held.st_ino) == _identity(self._lock_path):
            return
        lock = os.open(self._lock_path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(lock)
            raise
        if held:
            os.close(self._lock)
        self._lock = lock

    def listen(self) -> None:
        """With the lock held, a socket that is already there can only be stale."""
        path = self._path
        try:
            _private_folder(path.parent)
            self._take_lock()
            path.unlink(missing_ok=True)
            old, self.socket = self.socket, socket.socket(socket.AF_UNIX)
            old.close()
            self.socket.setblocking(False)
            self.socket.bind(str(path))
            self._bound = _identity(path)
            path.chmod(0o600)
            self.socket.listen(4096)
        except BlockingIOError:
            raise AlreadyRunning from None
        except OSError as error:
            raise UserError(f"cannot listen on {path}: {error.strerror or error}") from None

    def mend(self) -> None:
        """Listen again if the socket was deleted. Raises UserError."""
        try:
            if self._bound != _identity(self._path):
                self.listen()
        except AlreadyRunning:
            raise UserError(
                "Another Sayso has taken the socket, so this one gets no more requests."
            ) from None

    def close(self) -> None:
        if self._bound and self._bound == _identity(self._path):
            with contextlib.suppress(OSError):
                self._path.unlink()
        self.socket.close()
        if self._lock >= 0:
            os.close(self._lock)


def require_free(path: Path) -> None:
    """Raises AlreadyRunning if something listens there."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(str(path)) == 0:
            raise AlreadyRunning


@contextlib.contextmanager
def claim(path: Path) -> Iterator[Listener]:
    with contextlib.closing(Listener(path)) as listener:
        listener.listen()
        yield listener


def peer(connection: socket.socket) -> tuple[int, int]:
    """The pid and uid at the other end, as the kernel vouches for them. The pid may be 0."""
    if sys.platform == "linux":
        pid, uid, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    else:
        sol_local, peer_credentials, peer_pid = 0, 1, 2
        uid = struct.unpack_from("II", connection.getsockopt(sol_local, peer_credentials, 128))[1]
        try:
            pid = connection.getsockopt(sol_local, peer_pid)
        except OSError:  # macOS forgets it once the peer has closed
            pid = 0
    return pid, uid
