"""Following one transcript, from near its end."""

import math
import os
import time
from dataclasses import replace
from typing import BinaryIO

from sayso.agents.base import Agent
from sayso.core.events import TURN_MARKS, Event, Facts, Kind, Source
from sayso.system import jsonl

_MIN_HISTORY = 256 * 1024
_MAX_HISTORY = 64 * 1024 * 1024
_RESOLUTION = 0.001  # of agents' timestamps


class TranscriptTail:
    """Turns the lines that a transcript gains into events and facts."""

    def __init__(self, agent: Agent, path: str) -> None:
        self._agent = agent
        self._tail = jsonl.Tail(path)
        self._last_at = 0.0

    def read_new(self) -> list[Event | Facts]:
        """What the file has gained. One that cannot be read now is tried again next time."""
        found: list[Event | Facts] = []
        if not self._tail.has_changed():
            return found
        last_before = self._last_at
        try:
            with jsonl.open_regular(self._tail.path) as file:
                size = os.fstat(file.fileno()).st_size
                can_continue = self._tail.continues(file) and size - self._tail.offset < _MAX_HISTORY
                start = None if can_continue else self._start(file, size)
                for line in self._tail.read(file, start):
                    for item in self._read(line):
                        found.append(self._in_order(item) if isinstance(item, Event) else item)
        except OSError:
            return found
        has_lost_its_end = not can_continue and self._last_at < last_before
        if has_lost_its_end and self._agent.takes_back_turns:
            found.append(Event(Kind.INTERRUPTED, time.time(), Source.TRANSCRIPT))
        return found

    def _read(self, line: bytes) -> list[Event | Facts]:
        record = jsonl.parse(line)
        try:
            return list(self._agent.read_record(record)) if record else []
        except RecursionError:
            return []

    def _start(self, file: BinaryIO, size: int) -> int:
        """An offset far enough back to tell the state, however large the file."""
        if size <= _MIN_HISTORY:
            return 0
        start = size
        has_turn_mark = False
        for start, line in jsonl.backwards(file, size, _MAX_HISTORY):
            has_turn_mark = has_turn_mark or self._marks_turn(line)
            if has_turn_mark and size - start >= _MIN_HISTORY:
                break
        return start

    def _marks_turn(self, line: bytes) -> bool:
        return any(isinstance(item, Event) and item.kind in TURN_MARKS for item in self._read(line))

    def _in_order(self, event: Event) -> Event:
        """Lines with no time or the same time keep the file's order, and none lies in the future."""
        at = min(event.at, time.time())
        is_same_as_last = 0 <= self._last_at - at < _RESOLUTION
        if at <= 0 or is_same_as_last:
            at = math.nextafter(self._last_at, math.inf)
        self._last_at = at
        return replace(event, at=at)
