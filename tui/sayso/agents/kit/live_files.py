"""Finds the transcripts that running processes write, for agents with many sessions in one process."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from sayso.core.events import Process
from sayso.system import jsonl

T = TypeVar("T")

# A new session changes a parent folder at once. A resumed one is found only by a periodic scan.
_SCAN_INTERVAL = 10.0
# A new session's file can appear this long after its folder.
_MAX_FILE_DELAY = 2.0


class LiveFiles(Generic[T]):
    """Tracks live files. A file is live from its first write under a running process until that process ends.

    `files` lists every file, and `parents` the folders that gain an entry with each new session.
    `adopt` is given a file and the processes that started before its last write. It returns the process
    that wrote the file and a value to keep for it, or None if it cannot tell.
    """

    def __init__(
        self,
        files: Callable[[], Iterable[str]],
        parents: Callable[[], Iterable[str | Path]],
        adopt: Callable[[str, list[Process]], tuple[Process, T] | None],
    ) -> None:
        self._files = files
        self._parents = parents
        self._adopt = adopt
        self._live: dict[str, tuple[Process, T]] = {}
        self._skipped: dict[str, jsonl.FileStamp | None] = {}  # until they are written again
        self._running: list[Process] = []
        self._scanned_at = 0.0

    def find(self, running: list[Process]) -> list[tuple[Process, T]]:
        """What `adopt` returned for each live file."""
        for path, (process, _) in list(self._live.items()):
            if process not in running:
                del self._live[path]
                self._skipped[path] = jsonl.stamp(path)
        if running and (running != self._running or self._is_scan_due()):
            self._scan(running)
        self._running = running
        return list(self._live.values())

    def _is_scan_due(self) -> bool:
        elapsed = time.time() - self._scanned_at  # negative if the clock was set back
        if elapsed < 0 or elapsed >= _SCAN_INTERVAL:
            return True
        since = self._scanned_at - _MAX_FILE_DELAY
        stamps = (jsonl.stamp(folder) for folder in self._parents())
        return any(stamp.modified_at > since for stamp in stamps if stamp)

    def _scan(self, running: list[Process]) -> None:
        self._scanned_at = time.time()
        for path in self._files():
            if path in self._live:
                continue
            stamp = jsonl.stamp(path)
            if stamp is None or stamp == self._skipped.get(path):
                continue
            possible_writers = [process for process in running if process.started < stamp.modified_at]
            if not possible_writers:
                continue
            if adopted := self._adopt(path, possible_writers):
                self._live[path] = adopted
            else:
                self._skipped[path] = stamp
