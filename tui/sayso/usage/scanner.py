"""Counting tokens in transcripts. Each file is read once, and from then on only what it gains."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.core import usage
from sayso.core.events import SessionKey
from sayso.core.usage import Limit, Spend, Tokens, Usage
from sayso.system import jsonl
from sayso.usage import token_file

_REPORT_EVERY = 4 * 1024 * 1024


class Tally:
    """One transcript's messages."""

    def __init__(self, agent: Agent, path: Path) -> None:
        self.agent = agent
        self.spends: dict[str, Spend] = {}
        self.limits: dict[int, Limit] = {}
        self._tail = jsonl.Tail(path)
        self._read = agent.spending()
        self._folder = ""

    def update(self) -> Iterator[int]:
        """Catch up with the file, yielding the offset now and then."""
        if not self._tail.has_news():
            return
        with contextlib.suppress(OSError), jsonl.open_regular(self._tail.path) as file:
            start, reported = None, 0
            if not self._tail.continues(file):
                start, self.spends, self._read, self._folder = 0, {}, self.agent.spending(), ""
            for line in self._tail.read(file, start):
                if any(marker in line for marker in self.agent.spend_markers) and (
                    record := jsonl.parse(line)
                ):
                    for item in self._read(record):
                        self._count(item)
                if self._tail.offset - reported > _REPORT_EVERY:
                    reported = self._tail.offset
                    yield reported

    def _count(self, item: Spend | Limit) -> None:
        if isinstance(item, Limit):
            self.limits[item.window_minutes] = item
            return
        # A session belongs to the folder it started in, wherever it went from there.
        self._folder = self._folder or sys.intern(item.folder)
        message_id = item.id or f"{self._tail.path}:{self._tail.offset}"
        known = self.spends.get(message_id)
        if item.tokens.total > (known.tokens.total if known else 0):
            self.spends[message_id] = item._replace(id=message_id, folder=self._folder)


class Scanner:
    def __init__(self) -> None:
        self._tallies: dict[Path, Tally] = {}
        self._lock = threading.Lock()

    def scan(self, progress: Callable[[int, int], object], since: float = 0) -> Usage:
        """`progress` is told the bytes done and the bytes in all, and may raise to stop the scan."""
        with self._lock:
            files = [
                (agent, path, stamp[1])
                for agent in AGENTS.values()
                for path in agent.transcripts()
                if (stamp := jsonl.stamp(path)) and stamp[2] / 1e9 >= since
            ]
            self._tallies = {path: self._tallies.get(path) or Tally(agent, path) for agent, path, _ in files}
            done, total = 0, sum(size for _, _, size in files)
            for _, path, size in files:
                # Set aside while it is read, so that a scan that is stopped leaves no half-read file.
                tally = self._tallies.pop(path)
                for offset in tally.update():
                    progress(done + min(offset, size), total)
                self._tallies[path], done = tally, done + size
                progress(done, total)
            stored = [(name, spend) for name, agent in AGENTS.items() for spend in agent.stored_spends()]
            stored += [(key.agent, spend) for key, spend in token_file.read()]
            return _summarise(list(self._tallies.values()), stored, since)


def _summarise(tallies: list[Tally], stored: list[tuple[str, Spend]], since: float = 0) -> Usage:
    return usage.summarise(
        chain(((tally.agent.name, spend) for tally in tallies for spend in tally.spends.values()), stored),
        ((tally.agent.name, limit) for tally in tallies for limit in tally.limits.values()),
        since,
    )


_session_lock = threading.Lock()
_session_tally = functools.lru_cache(maxsize=512)(Tally)


def of_session(key: SessionKey, transcript: str | None) -> Tokens:
    agent = AGENTS[key.agent]
    stored = [*agent.stored_spends(key.id), *(spend for whose, spend in token_file.read() if whose == key)]
    with _session_lock:
        files = agent.transcripts_of(Path(transcript)) if transcript else ()
        tallies = [_session_tally(agent, path) for path in files]
        for tally in tallies:
            for _ in tally.update():
                pass
        return _summarise(tallies, [(key.agent, spend) for spend in stored]).total
