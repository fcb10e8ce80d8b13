"""Asking the hub for a session's changes, and keeping what it answered."""

from collections.abc import Callable

from sayso.client.link import Link
from sayso.protocol.commands import GetChanges, GetDiff
from sayso.protocol.diffs import ChangedFiles, Extent, FileDiff
from sayso.protocol.snapshot import SessionAddress
from sayso.protocol.wire import UserError

_NO_FILES = ChangedFiles(())


class Reader:
    """One command is on its way at a time, so a held key or a busy agent piles up no work for git."""

    def __init__(self, link: Link, address: SessionAddress, on_change: Callable[[], None]) -> None:
        self.extent: Extent | None = None  # of `changes`. None until they have been read
        self.changes = _NO_FILES
        self.error = ""  # why they could not be read last time
        self.wanted_extent: Extent | None = None  # None for the first that has files
        self.wanted_path: str | None = None
        self._link = link
        self._address = address
        self._on_change = on_change
        self._diffs: dict[str, FileDiff] = {}
        self._is_stale = True
        self._is_reading = False

    def diff(self, path: str) -> FileDiff | None:
        return self._diffs.get(path)

    def mark_stale(self) -> None:
        self._is_stale = True

    def toggle_extent(self) -> None:
        self.wanted_extent = "uncommitted" if self.wanted_extent == "turn" else "turn"
        self.mark_stale()

    @property
    def has_work(self) -> bool:
        return not self._is_reading and (self._is_stale or self._lacks_diff)

    @property
    def _lacks_diff(self) -> bool:
        return self.wanted_path is not None and self.wanted_path not in self._diffs

    async def catch_up(self) -> None:
        while self.has_work:
            self._is_reading = True
            try:
                if self._is_stale:
                    await self._read_files()
                    self._on_change()
                if self._lacks_diff and self.wanted_path and self.extent:
                    await self._read_diff(self.wanted_path, self.extent)
                    self._on_change()
            finally:
                self._is_reading = False

    async def _read_files(self) -> None:
        self._is_stale = False
        wanted = self.wanted_extent
        extent = wanted or "uncommitted"
        try:
            changes = await self._link.send(GetChanges(extent=extent, **self._address))
            if wanted is None and not changes.files:
                extent = "turn"
                changes = await self._link.send(GetChanges(extent=extent, **self._address))
        except UserError as error:
            self.error = str(error)
            if extent == self.extent:
                return  # what was read before is still worth showing
            changes = _NO_FILES
        else:
            self.error = ""
        self.extent = extent
        self.wanted_extent = self.wanted_extent or extent
        self.changes = changes
        self._diffs = {}

    async def _read_diff(self, path: str, extent: Extent) -> None:
        if all(file.path != path for file in self.changes.files):
            self._diffs[path] = FileDiff("")
            return
        try:
            self._diffs[path] = await self._link.send(GetDiff(path=path, extent=extent, **self._address))
        except UserError as error:
            self._diffs[path] = FileDiff("", f"Cannot read this file: {error}.")
