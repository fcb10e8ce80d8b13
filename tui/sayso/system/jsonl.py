"""Reading JSON lines from files that other programs write. What is bad is skipped and the rest kept."""

import contextlib
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from sayso.core import jsonio

LONGEST_LINE = 16 * 1024 * 1024
_CHUNK = 128 * 1024
_ANCHOR = 64

Record = dict[str, Any]


def open_regular(path: str | Path) -> BinaryIO:
    """Open a file for reading. A FIFO or a device is an OSError, and is not even opened."""
    try:
        regular = stat.S_ISREG(os.stat(path).st_mode)
    except ValueError:  # a NUL or a lone surrogate in the name
        regular = False
    if not regular:
        raise OSError("not a regular file")
    return open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")


def entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except (OSError, ValueError):
        return []


def stamp(path: str | Path) -> tuple[int, int, int] | None:
    """Differs whenever the file has changed. None if there is no file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


def parse(line: bytes) -> Record | None:
    # A stray byte in some output must not hide the record around it.
    return jsonio.load_object(line) or jsonio.load_object(line.decode("utf-8-sig", errors="replace"))


def read_object(path: str | Path, limit: int = 1024 * 1024) -> Record | None:
    """A small JSON file, or None if it is missing, half written or anything else."""
    try:
        with open_regular(path) as file:
            return jsonio.load_object(file.read(limit))
    except OSError:
        return None


def first_record(path: str | Path) -> Record | None:
    try:
        with open_regular(path) as file:
            return jsonio.load_object(file.readline(LONGEST_LINE))
    except OSError:
        return None


def backwards(file: BinaryIO, end: int, budget: int) -> Iterator[tuple[int, bytes]]:
    """Lines before `end` with their offsets, last first, for at most `budget` bytes.

    The first is what follows the last newline: empty, or a line that is still being written.
    """
    position, parts, size = end, list[bytes](), 0
    while position > max(0, end - budget):
        start = max(0, position - _CHUNK)
        file.seek(start)
        chunk, position = file.read(position - start), start
        stop = len(chunk)
        while (newline := chunk.rfind(b"\n", 0, stop)) >= 0:
            whole = size <= LONGEST_LINE
            yield start + newline + 1, chunk[newline + 1 : stop] + b"".join(reversed(parts)) if whole else b""
            parts, size, stop = [], 0, newline
        size += stop
        parts.append(chunk[:stop])
        if size > LONGEST_LINE:
            parts.clear()
    if position == 0:
        yield 0, b"".join(reversed(parts))


def last_record(path: str | Path, *holding: bytes, budget: int = 64 * 1024 * 1024) -> Record | None:
    """The last record whose line holds any of these bytes."""
    with contextlib.suppress(OSError), open_regular(path) as file:
        for _, line in backwards(file, os.fstat(file.fileno()).st_size, budget):
            if any(marker in line for marker in holding) and (record := jsonio.load_object(line)):
                return record
    return None


class Tail:
    """Follows one file by offset, and starts again if it is truncated or replaced."""

    def __init__(self, path: str | Path) -> None:
        self.path = path
        self.offset = 0
        self._stamp: tuple[int, int, int] | None = None
        self._anchor = b""
        self._skipping = False

    def has_news(self) -> bool:
        return stamp(self.path) not in (None, self._stamp)

    def continues(self, file: BinaryIO) -> bool:
        """Whether this is still the file that was read up to the offset."""
        if self._stamp is None or os.fstat(file.fileno()).st_ino != self._stamp[0]:
            return False
        file.seek(self.offset - len(self._anchor))
        return file.read(len(self._anchor)) == self._anchor

    def read(self, file: BinaryIO, start: int | None = None) -> Iterator[bytes]:
        """Whole lines from `start`, or from the offset. A line with no end yet waits for the next read."""
        found = os.fstat(file.fileno())
        if start is not None:
            self.offset, self._skipping = start, False
        file.seek(self.offset)
        while line := file.readline(_CHUNK if self._skipping else LONGEST_LINE):
            complete = line.endswith(b"\n")
            if not (complete or self._skipping or len(line) == LONGEST_LINE):
                break
            self.offset += len(line)
            if complete and not self._skipping:
                yield line
            self._skipping = not complete
        file.seek(max(0, self.offset - _ANCHOR))
        self._anchor = file.read(min(self.offset, _ANCHOR))
        self._stamp = found.st_ino, found.st_size, found.st_mtime_ns
