"""Replace a file so that a reader, or a crash, finds either the old content or the new."""

import errno
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

_PRIVATE_MODE = 0o600


def real_path(path: Path) -> Path:
    """Where a write to `path` lands. Unlike `Path.resolve`, a loop of links is left for the I/O to report."""
    return Path(os.path.realpath(path))


def write_atomic(path: Path, data: bytes, mode: int | None = None, *, durable: bool = True) -> None:
    """Write through symlinks. An existing file keeps its mode and owner; a new one gets `mode`, or 0600.

    Without `durable` it never waits for the disk, and a power cut may lose the content.
    """
    target = real_path(path)
    try:
        existing = target.stat()
    except FileNotFoundError:
        existing = None
    if existing and not stat.S_ISREG(existing.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))

    descriptor, temporary = tempfile.mkstemp(prefix=".sayso-", suffix=".tmp", dir=target.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if existing:
                _copy_owner(descriptor, existing)
                mode = stat.S_IMODE(existing.st_mode)
            os.fchmod(descriptor, _PRIVATE_MODE if mode is None else mode)
            if durable:
                os.fsync(descriptor)
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    if durable:
        _sync_folder(target.parent)


def _copy_owner(descriptor: int, old: os.stat_result) -> None:
    new = os.fstat(descriptor)
    if new.st_uid != old.st_uid:
        os.fchown(descriptor, old.st_uid, old.st_gid)
    elif new.st_gid != old.st_gid:
        # Container images often leave a user's files in a group that the user cannot assign.
        with suppress(PermissionError):
            os.fchown(descriptor, -1, old.st_gid)


def _sync_folder(folder: Path) -> None:
    # The rename is done by now, so a file system that cannot sync folders must not turn it into a failure.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
