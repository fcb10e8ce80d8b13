"""Counting the tokens in one transcript. It is read once, and from then on only what it gains."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sayso.agents.base import Agent
from sayso.core.usage import Limit, Spend
from sayso.system import jsonl

_PROGRESS_STEP_BYTES = 4 * 1024 * 1024
_MAX_DOCUMENT_BYTES = 256 * 1024 * 1024


class TokenCounter:
    """The spends and limits in one transcript: JSON lines, compressed JSON lines, or one JSON document."""

    def __init__(self, agent: Agent, path: Path) -> None:
        self.agent = agent
        self.limits: dict[int, Limit] = {}  # by the quota window's length
        self._path = path
        self._tail = jsonl.Tail(path)
        self._stamp: jsonl.FileStamp | None = None
        self._reset()

    def _reset(self) -> None:
        self.spends: dict[tuple[str, str], Spend] = {}  # by id and variant
        self._decode = self.agent.spending()
        self._folder = ""
        self._records_read = 0

    def update(self) -> Iterator[int]:
        """Catch up with the file, yielding the offset now and then."""
        stamp = jsonl.stamp(self._path)
        if stamp is None or stamp == self._stamp:
            return
        with contextlib.suppress(OSError), jsonl.open_regular(self._path) as file:
            reported_offset = 0
            for data in self._unread(file):
                if any(marker in data for marker in self.agent.spend_markers):
                    self._count_record(data, stamp.modified_at)
                if self._tail.offset - reported_offset > _PROGRESS_STEP_BYTES:
                    reported_offset = self._tail.offset
                    yield reported_offset
            self._stamp = stamp

    def _unread(self, file: BinaryIO) -> Iterator[bytes]:
        """The records that have not been counted. If that is all of them, the count starts again."""
        if self._tail.continues(file):
            return self._tail.read(file)
        self._reset()
        if self._path.suffix == ".json":
            return iter([file.read(_MAX_DOCUMENT_BYTES)])
        if self._path.suffix == ".zst":
            return jsonl.decompressed_lines(file)
        return self._tail.read(file, start=0)

    def _count_record(self, data: bytes, modified_at: float) -> None:
        record = jsonl.parse(data)
        if not record:
            return
        self._records_read += 1
        for item in self._decode(record):
            if isinstance(item, Limit):
                self.limits[item.window_minutes] = item
            else:
                self._count_spend(item, modified_at)

    def _count_spend(self, spend: Spend, modified_at: float) -> None:
        # A session belongs to the folder it started in, wherever it went from there.
        if not self._folder:
            self._folder = sys.intern(spend.folder)
        spend_id = spend.id or f"{self._path}:{self._records_read}"
        known = self.spends.get((spend_id, spend.variant))
        known_total = known.tokens.total if known else 0
        if spend.tokens.total > known_total:
            counted = spend._replace(id=spend_id, at=spend.at or modified_at, folder=self._folder)
            self.spends[spend_id, spend.variant] = counted
