"""The lock that Node programs commonly take on a file: a folder beside it, named FILE.lock."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from sayso.fileedit.files import SettingsError

_TIMEOUT = 5.0
_RETRY_INTERVAL = 0.05
# A holder touches the folder more often than this.
_STALE_AFTER = 10.0


@contextlib.contextmanager
def folder_lock(path: Path) -> Iterator[None]:
    lock = path.with_name(f"{path.name}.lock")
    acquired = _acquire(lock, path)
    try:
        yield
    finally:
        if acquired:
            with contextlib.suppress(OSError):
                lock.rmdir()


def _acquire(lock: Path, path: Path) -> bool:
    """False if there is nobody to lock out: the holder is dead, or nobody can make the folder."""
    deadline = time.monotonic() + _TIMEOUT
    while time.monotonic() < deadline:
        try:
            lock.mkdir()
        except FileExistsError:
            if _is_stale(lock):
                return False
            time.sleep(_RETRY_INTERVAL)
        except OSError:
            return False
        else:
            return True
    raise SettingsError(path, "is locked by its agent; try again")


def _is_stale(lock: Path) -> bool:
    try:
        touched_at = lock.lstat().st_mtime
    except OSError:
        return False
    return time.time() - touched_at > _STALE_AFTER
