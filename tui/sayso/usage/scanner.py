"""Finding every agent's transcripts and stores, and summing their tokens."""

import functools
import threading
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.core.events import SessionKey
from sayso.core.usage import Spend, Tokens
from sayso.storage.accounts import Accounts
from sayso.system import jsonl
from sayso.usage import token_file
from sayso.usage.counter import TokenCounter
from sayso.usage.summary import Usage, summarise

_MAX_CACHED_COUNTERS = 512


class _Transcript(NamedTuple):
    agent: Agent
    path: Path
    size: int


def _transcripts_changed_since(since: float) -> Iterator[_Transcript]:
    # Accounts may share their transcripts through a link.
    seen: set[tuple[str, str, jsonl.FileStamp]] = set()
    for account in Accounts().all():
        for path in account.transcripts():
            stamp = jsonl.stamp(path)
            if stamp and stamp.modified_at >= since and (account.name, path.name, stamp) not in seen:
                seen.add((account.name, path.name, stamp))
                yield _Transcript(account, path, stamp.size)


def _stored_spends() -> list[tuple[str, Spend]]:
    """The spends that are in no transcript, each with the name of its agent."""
    in_agents_stores = [(each.name, spend) for each in Accounts().all() for spend in each.stored_spends()]
    from_hooks = [(key.agent, spend) for key, spend in token_file.read()]
    return in_agents_stores + from_hooks


class Scanner:
    """Sums the tokens of all agents, and keeps its counts for the next scan."""

    def __init__(self) -> None:
        self._counters: dict[Path, TokenCounter] = {}
        self._lock = threading.Lock()

    def scan(self, progress: Callable[[int, int], object], since: float = 0) -> Usage:
        """`progress` is called with the bytes done and the bytes in all, and may raise to stop the scan."""
        with self._lock:
            transcripts = list(_transcripts_changed_since(since))
            self._counters = {
                path: self._counters.get(path) or TokenCounter(agent, path) for agent, path, _ in transcripts
            }
            total = sum(transcript.size for transcript in transcripts)
            done = 0
            for _, path, size in transcripts:
                # Taken out while it is read, so that a scan that is stopped leaves no half-read file.
                counter = self._counters.pop(path)
                for offset in counter.update():
                    progress(done + min(offset, size), total)
                self._counters[path] = counter
                done += size
                progress(done, total)
            return _summarise(list(self._counters.values()), _stored_spends(), since)


def _summarise(counters: list[TokenCounter], stored: list[tuple[str, Spend]], since: float = 0) -> Usage:
    spends = ((counter.agent.name, spend) for counter in counters for spend in counter.spends.values())
    limits = ((counter.agent.name, limit) for counter in counters for limit in counter.limits.values())
    return summarise(chain(spends, stored), limits, since)


_session_lock = threading.Lock()
_cached_counter = functools.lru_cache(maxsize=_MAX_CACHED_COUNTERS)(TokenCounter)


def of_session(key: SessionKey, transcript: str | None) -> Tokens:
    """The tokens that one session has used."""
    agent = AGENTS[key.agent]
    stored = [spend for account in Accounts().of(agent) for spend in account.stored_spends(key.id)]
    stored += [spend for session, spend in token_file.read() if session == key]
    with _session_lock:
        paths = agent.transcripts_of(Path(transcript)) if transcript else ()
        counters = [_cached_counter(agent, path) for path in paths]
        for counter in counters:
            for _ in counter.update():
                pass
        return _summarise(counters, [(key.agent, spend) for spend in stored]).total
