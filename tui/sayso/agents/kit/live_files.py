"""Finding the transcripts that running processes write, for agents that hold many sessions in one process."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from sayso.core.events import Process
from sayso.system import jsonl

T = TypeVar("T")

# A new session shows in its parent folder at once. One that is resumed is found by these sweeps.
_SWEEP_EVERY = 10.0
_FILE_FOLLOWS_FOLDER_WITHIN = 2.0


class LiveFiles(Generic[T]):
    """A file is live from its first write under a running process until that process ends.

    `parents` lists the folders that gain an entry with each new session. `adopt` is given a file and the
    processes that are older than its last write, and names the one that wrote it, if it can tell.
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
        self._passed_over: dict[str, tuple[int, int, int] | None] = {}  # until they are written again
        self._running: list[Process] = []
        self._swept_at = 0.0

    def find(self, running: list[Process]) -> list[tuple[Process, T]]:
        for path, (process, _) in list(self._live.items()):
            if process not in running:
                del self._live[path]
                self._passed_over[path] = jsonl.stamp(path)
        if running and (running != self._running or self._is_due()):
            self._sweep(running)
        self._running = running
        return list(self._live.values())

    def _is_due(self) -> bool:
        if not 0 <= time.time() - self._swept_at < _SWEEP_EVERY:
            return True
        stamps = filter(None, map(jsonl.stamp, self._parents()))
        return any(stamp[2] / 1e9 > self._swept_at - _FILE_FOLLOWS_FOLDER_WITHIN for stamp in stamps)

    def _sweep(self, running: list[Process]) -> None:
        self._swept_at = time.time()
        for path in self._files():
            stamp = None if path in self._live else jsonl.stamp(path)
            if stamp is None or stamp == self._passed_over.get(path):
                continue
            if older := [process for process in running if process.started < stamp[2] / 1e9]:
                if adopted := self._adopt(path, older):
                    self._live[path] = adopted
                else:
                    self._passed_over[path] = stamp
