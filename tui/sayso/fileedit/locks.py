"""The lock that Node programs commonly take on a file: a folder beside it, named FILE.lock."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from sayso.fileedit.files import SettingsError

_PATIENCE = 5.0
# A holder touches the folder more often than this.
_STALE_AFTER = 10.0


@contextlib.contextmanager
def folder_lock(path: Path) -> Iterator[None]:
    lock = path.with_name(f"{path.name}.lock")
    held = _take(lock, path)
    try:
        yield
    finally:
        if held:
            with contextlib.suppress(OSError):
                lock.rmdir()


def _take(lock: Path, path: Path) -> bool:
    """False if there is nobody to lock out: the holder is dead, or nobody can make the folder."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        try:
            lock.mkdir()
        except FileExistsError:
            with contextlib.suppress(OSError):
                if time.time() - lock.lstat().st_mtime > _STALE_AFTER:
                    return False
            time.sleep(0.05)
        except OSError:
            return False
        else:
            return True
    raise SettingsError(path, "is locked by its agent; try again")
