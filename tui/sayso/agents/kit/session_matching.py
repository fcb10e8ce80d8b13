"""Matches processes to stored sessions, where the agent records no pid and no plugin has reported."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

from sayso.agents.base import Presence
from sayso.core.bounded import remember
from sayso.core.events import Event, Facts, Process, Report, SessionKey, Source
from sayso.system import process_scan, processes


class Claims:
    """The process of each session that a plugin has reported. Hooks and finders use it from threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._owners: dict[str, Process] = {}

    def note(self, session_id: str, process: Process) -> None:
        with self._lock:
            self._owners.pop(session_id, None)  # so that it counts as the newest
            remember(self._owners, session_id, process)

    def owners(self) -> dict[str, Process]:
        with self._lock:
            return dict(self._owners)


@dataclass(frozen=True, slots=True)
class StoredSession:
    """A session as the agent's files show it."""

    id: str
    created: float
    updated: float
    facts: Facts
    events: list[Event] = field(default_factory=list)


class _CachedFolder(NamedTuple):
    key: object  # the folder is read again when this changes
    sessions: list[StoredSession]


class GuessingFinder:
    """Guesses that a process is in the session that was last written in its folder since it started."""

    programs: tuple[str, ...]  # the names that the agent runs under

    def __init__(self, agent: str, claims: Claims) -> None:
        self._agent = agent
        self._claims = claims
        self._running: set[Process] = set()
        self._found: dict[Process, Presence] = {}
        self._withdrawn: dict[SessionKey, None] = {}  # sessions that were found once, and then no more
        self._cache: dict[str, _CachedFolder] = {}

    def stamp(self, folder: str) -> object:
        """A cheap value that changes whenever the result of `stored` would."""
        raise NotImplementedError

    def stored(self, folder: str, since: float) -> list[StoredSession] | None:
        """The sessions of a working folder that were written since then. None if they cannot be read."""
        raise NotImplementedError

    def find(self) -> list[Presence]:
        self._running = self._running_processes()
        owners = self._claims.owners() if self._running else {}
        found = self._confirmed(owners)

        unclaimed = _by_folder(self._running - set(owners.values()))
        self._cache = {folder: self._read(folder, group) for folder, group in unclaimed.items()}
        for folder, group in unclaimed.items():
            sessions = self._cache[folder].sessions
            free = [session for session in sessions if _is_free(owners.get(session.id), group)]
            for process, session in _match(group, free):
                found[process] = self._presence(process, session)

        for key in _keys(self._found) - _keys(found):
            remember(self._withdrawn, key, None)
        self._found = found
        return list(found.values())

    def _running_processes(self) -> set[Process]:
        # The scan leaves out a process while it runs a copy of itself, so known ones are kept.
        running = {process for process in self._running if processes.is_alive(process)}
        for program in self.programs:
            running.update(process_scan.running(program))
        return running

    def _confirmed(self, owners: dict[str, Process]) -> dict[Process, Presence]:
        """The guesses that a plugin has confirmed. They stay, since withdrawing one would end its session."""
        return {
            process: presence
            for process, presence in self._found.items()
            if process in self._running and owners.get(presence.report.key.id) == process
        }

    def _read(self, folder: str, newest_first: list[Process]) -> _CachedFolder:
        key = (self.stamp(folder), newest_first)
        cached = self._cache.get(folder, _CachedFolder(None, []))
        if cached.key == key:
            return cached
        sessions = self.stored(folder, newest_first[-1].started)
        return _CachedFolder(key, cached.sessions if sessions is None else sessions)

    def _presence(self, process: Process, session: StoredSession) -> Presence:
        key = SessionKey(self._agent, session.id)
        previous = self._found.get(process)
        if previous and previous.report.key == key:
            at = previous.report.at
        elif key in self._withdrawn:
            at = time.time()  # it must reopen the session that its withdrawal closed
        else:
            at = 0.0  # older than anything that a plugin reports
        facts = replace(session.facts, process=process)
        return Presence(Report(key, at, Source.PROCESS, facts, session.events))


def _keys(found: dict[Process, Presence]) -> set[SessionKey]:
    return {presence.report.key for presence in found.values()}


def _by_folder(running: set[Process]) -> dict[str, list[Process]]:
    """The processes by working folder, newest first."""
    groups: dict[str, list[Process]] = {}
    for process in sorted(running, key=attrgetter("started"), reverse=True):
        if folder := processes.folder(process.pid):
            groups.setdefault(folder, []).append(process)
    return groups


def _is_free(owner: Process | None, newest_first: list[Process]) -> bool:
    """A claimed session is free again only if its owner has ended and a later process may have resumed it."""
    if owner is None:
        return True
    return not processes.is_alive(owner) and owner.started <= newest_first[0].started


def _match(
    newest_first: list[Process], sessions: list[StoredSession]
) -> Iterator[tuple[Process, StoredSession]]:
    """Give each process the most recently written session that it may be in."""
    free = sorted(sessions, key=attrgetter("updated"), reverse=True)
    unmatched = list(newest_first)
    passes = [attrgetter("updated")]
    if len(unmatched) > 1:
        # Among several processes, a session most likely belongs to the last that started before it did.
        passes.insert(0, attrgetter("created"))
    for time_of in passes:
        for process in list(unmatched):
            candidates = [session for session in free if time_of(session) >= process.started]
            if candidates:
                free.remove(candidates[0])
                unmatched.remove(process)
                yield process, candidates[0]
