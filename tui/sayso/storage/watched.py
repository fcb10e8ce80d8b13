"""A file that is read again whenever it has changed."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from sayso.storage.toml_file import BadFile

T = TypeVar("T")

Stamp = tuple[int, ...]


def stamp_of(path: Path) -> Stamp:
    """A value that changes whenever the file does. It is empty for a missing file."""
    try:
        status = path.stat()
    except (OSError, ValueError):  # an agent may name a path with a NUL in it
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Watched(Generic[T]):
    """Holds a file's last good value, and the error if the file is broken now."""

    def __init__(self, path: Path, load: Callable[[Path], T], default: T) -> None:
        self.path = path
        self.value = default
        self.error = ""
        self._load = load
        self._stamp: Stamp | None = None

    def refresh(self) -> bool:
        """Returns whether the file had changed."""
        stamp = stamp_of(self.path)
        if stamp == self._stamp:
            return False
        self._stamp = stamp
        try:
            self.value = self._load(self.path)
            self.error = ""
        except BadFile as error:
            self.error = str(error)
        return True
