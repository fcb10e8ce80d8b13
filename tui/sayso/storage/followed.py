"""Following files from the event loop, with every look at the disk made in a thread."""

import copy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import anyio

from sayso.storage.watched import Stamp, stamp_of
from sayso.system.changes import Changes


class Refreshable(Protocol):
    """A file's content, which `refresh` replaces and never changes in place."""

    def refresh(self) -> bool:
        """Returns whether the file had changed."""


File = TypeVar("File", bound=Refreshable)


class Followed(Generic[File]):
    """Refreshes a copy of the file's content, so a read that is stuck or abandoned holds up no other."""

    def __init__(self, file: File) -> None:
        self.file = file
        self._reads_started = 0
        self._read_in_force = 0

    async def refresh(self) -> File | None:
        """Returns what it replaced, if the file had changed."""
        self._reads_started += 1
        number = self._reads_started
        fresh = copy.copy(self.file)
        has_changed = await anyio.to_thread.run_sync(fresh.refresh, abandon_on_cancel=True)
        was_overtaken = number < self._read_in_force
        if was_overtaken or not has_changed:
            return None
        self._read_in_force = number
        before = self.file
        self.file = fresh
        return before


class Stamps:
    """The stamps of some files as of the last poll, whose thread calls `list_files`."""

    def __init__(self, changes: Changes, list_files: Callable[[], Iterable[Path]]) -> None:
        self._latest: dict[Path, Stamp] = {}
        self._list_files = list_files
        self._taken = self._latest
        self._changes = changes
        changes.disk_checks.append(self._update)

    def _update(self) -> None:
        self._latest = {path: stamp_of(path) for path in self._list_files()}

    def have_changed(self) -> bool:
        """Since they were last taken."""
        return self._latest != self._taken

    async def until_changed(self) -> None:
        await self._changes.until(self.have_changed)
        self.take_changed()

    def take_changed(self) -> list[Path]:
        before = self._taken
        self._taken = self._latest
        return [path for path, stamp in self._taken.items() if stamp != before.get(path)]
