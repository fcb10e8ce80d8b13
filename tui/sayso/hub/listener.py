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
from typing import NamedTuple

from sayso.protocol.wire import AlreadyRunning, UserError

_BACKLOG = 4096
# macOS's socket options, which Python does not name.
_SOL_LOCAL = 0
_LOCAL_PEERCRED = 1
_LOCAL_PEERPID = 2


class Peer(NamedTuple):
    """The other end of a connection, as the kernel reports it."""

    pid: int  # 0 if it is not known
    uid: int


def _make_private_folder(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with contextlib.suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        raise UserError(f"{folder} is not a folder of your own, so the socket cannot go there")
    if stat.S_IMODE(found.st_mode) != 0o700:
        folder.chmod(0o700)


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        found = path.lstat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


class Listener:
    """The listening socket and its lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock_path = path.with_suffix(".lock")
        self._lock: int | None = None
        self._socket_inode: tuple[int, int] | None = None
        self.socket = socket.socket(socket.AF_UNIX)

    def _take_lock(self) -> None:
        if self._lock is not None:
            held = os.fstat(self._lock)
            if (held.st_dev, held.st_ino) == _inode(self._lock_path):
                return  # otherwise the file was deleted, and the lock keeps nobody out
        lock = os.open(self._lock_path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(lock)
            raise
        if self._lock is not None:
            os.close(self._lock)
        self._lock = lock

    def listen(self) -> None:
        """With the lock held, a socket that is already there can only be stale."""
        path = self._path
        try:
            _make_private_folder(path.parent)
            self._take_lock()
            path.unlink(missing_ok=True)
            replacement = socket.socket(socket.AF_UNIX)
            self.socket.close()
            self.socket = replacement
            self.socket.setblocking(False)
            self.socket.bind(str(path))
            self._socket_inode = _inode(path)
            path.chmod(0o600)
            self.socket.listen(_BACKLOG)
        except BlockingIOError:
            raise AlreadyRunning from None
        except OSError as error:
            raise UserError(f"cannot listen on {path}: {error.strerror or error}") from None

    def repair(self) -> None:
        """Listen again if the socket was deleted. Raises UserError."""
        try:
            if self._socket_inode != _inode(self._path):
                self.listen()
        except AlreadyRunning:
            raise UserError(
                "Another Sayso has taken the socket, so this one gets no more requests."
            ) from None

    def close(self) -> None:
        if self._socket_inode and self._socket_inode == _inode(self._path):
            with contextlib.suppress(OSError):
                self._path.unlink()
        self.socket.close()
        if self._lock is not None:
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


def peer(connection: socket.socket) -> Peer:
    if sys.platform == "linux":
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("iII"))
        pid, uid, _gid = struct.unpack("iII", credentials)
    else:
        _version, uid = struct.unpack_from("II", connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERCRED, 128))
        try:
            pid = connection.getsockopt(_SOL_LOCAL, _LOCAL_PEERPID)
        except OSError:  # macOS forgets it once the peer has closed
            pid = 0
    return Peer(pid, uid)
