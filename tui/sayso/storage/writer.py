"""Writing from a thread, so that a slow disk or a stalled terminal never holds the event loop."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

import anyio

from sayso.storage import paths

T = TypeVar("T")

MAX_BACKLOG = 5000
_FLUSH_TIMEOUT = 2.0


class Writer:
    """Makes a queue for each file. A file that cannot be written costs a notice, and nothing else."""

    def __init__(self) -> None:
        self.on_problem: Callable[[str], None] = lambda _text: None
        self.on_fault: Callable[[str, Exception], None] = lambda _where, _error: None
        self.tasks: set[asyncio.Task[None]] = set()

    def appender(self, path: Path | None, append: Callable[[list[T]], None]) -> Callable[[T], None]:
        """For a file that grows. What gathers during one write goes in the next, in order."""
        return _Queue(self, path, append).put

    def saver(self, path: Path, save: Callable[[T], None]) -> Callable[[T], None]:
        """For a file that is replaced. Of what gathers during one write, only the last is saved."""
        return _Queue[T](self, path, lambda values: save(values[-1])).replace

    async def flush(self, timeout: float = _FLUSH_TIMEOUT, *, shield: bool = False) -> None:
        """Wait until all is written, but no longer than this."""
        with anyio.move_on_after(timeout, shield=shield):
            while self.tasks:
                await asyncio.wait(self.tasks)


class _Queue(Generic[T]):
    """One write at a time. With no path to name, as for stderr, failures are not reported."""

    def __init__(self, writer: Writer, path: Path | None, write: Callable[[list[T]], None]) -> None:
        self._writer = writer
        self._path = path
        self._write = write
        self._backlog: deque[T] = deque(maxlen=MAX_BACKLOG)
        self._is_writing = False
        # Its own, so that it neither waits for the threads of requests nor takes one of theirs.
        self._limiter = anyio.CapacityLimiter(1)

    def put(self, item: T) -> None:
        if len(self._backlog) == MAX_BACKLOG:
            self._report("the disk is too slow, so some lines are lost")
        self._backlog.append(item)
        if not self._is_writing:
            self._is_writing = True
            # In no task group, because services write as they are cancelled, and in no batch of changes.
            task = asyncio.create_task(self._drain(), context=contextvars.Context())
            self._writer.tasks.add(task)
            task.add_done_callback(self._writer.tasks.discard)

    def replace(self, item: T) -> None:
        self._backlog.clear()
        self.put(item)

    async def _drain(self) -> None:
        while self._backlog:
            items = list(self._backlog)
            self._backlog.clear()
            try:
                await anyio.to_thread.run_sync(self._write, items, limiter=self._limiter)
            except OSError as error:
                self._report(error.strerror)
            except Exception as error:
                self._writer.on_fault("writing a file", error)
        self._is_writing = False

    def _report(self, cause: str | None) -> None:
        if self._path:
            self._writer.on_problem(f"Cannot write {paths.tilde(self._path)}: {cause}")
