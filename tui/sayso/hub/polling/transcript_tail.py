"""Following one transcript, from near its end."""

import math
import os
import time
from dataclasses import replace
from typing import BinaryIO

from sayso.agents.base import Agent
from sayso.core.events import TURN_MARKS, Event, Facts
from sayso.system import jsonl

_LEAST_HISTORY = 256 * 1024
_MOST_HISTORY = 64 * 1024 * 1024
_RESOLUTION = 0.001


class TranscriptTail:
    def __init__(self, agent: Agent, path: str) -> None:
        self._agent = agent
        self._tail = jsonl.Tail(path)
        self._last_at = 0.0

    def news(self) -> list[Event | Facts]:
        """What the file has gained. One that cannot be read now is tried again next time."""
        found: list[Event | Facts] = []
        if not self._tail.has_news():
            return found
        try:
            with jsonl.open_regular(self._tail.path) as file:
                size = os.fstat(file.fileno()).st_size
                goes_on = self._tail.continues(file) and size - self._tail.offset < _MOST_HISTORY
                for line in self._tail.read(file, None if goes_on else self._start(file, size)):
                    found += [
                        self._timed(item) if isinstance(item, Event) else item for item in self._read(line)
                    ]
        except OSError:
            pass
        return found

    def _read(self, line: bytes) -> list[Event | Facts]:
        record = jsonl.parse(line)
        try:
            return list(self._agent.read_record(record)) if record else []
        except RecursionError:
            return []

    def _start(self, file: BinaryIO, size: int) -> int:
        """An offset far enough back to tell the state, however large the file."""
        if size <= _LEAST_HISTORY:
            return 0
        start, marked = size, False
        for start, line in jsonl.backwards(file, size, _MOST_HISTORY):
            marked = marked or any(
                isinstance(item, Event) and item.kind in TURN_MARKS for item in self._read(line)
            )
            if marked and size - start >= _LEAST_HISTORY:
                break
        return start

    def _timed(self, event: Event) -> Event:
        """Lines with no time or the same time keep the file's order, and none lies in the future."""
        at = min(event.at, time.time())
        if at <= 0 or 0 <= self._last_at - at < _RESOLUTION:
            at = math.nextafter(self._last_at, math.inf)
        self._last_at = at
        return replace(event, at=at)
