"""Pairing processes with stored sessions, where the agent records no pid and no plugin has spoken."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sayso.agents.base import Presence
from sayso.core.events import Event, Facts, Process, Report, SessionKey, Source
from sayso.core.session import remember
from sayso.system import process_scan, processes


class Claims:
    """The sessions that plugins have named, each with its process. Hooks and finders run in threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._owners: dict[str, Process] = {}

    def note(self, session_id: str, process: Process) -> None:
        with self._lock:
            self._owners.pop(session_id, None)
            remember(self._owners, session_id, process)

    def owners(self) -> dict[str, Process]:
        with self._lock:
            return dict(self._owners)


@dataclass(frozen=True, slots=True)
class Stored:
    """A session as the agent's files show it."""

    id: str
    created: float
    updated: float
    facts: Facts
    events: list[Event] = field(default_factory=list)


class GuessingFinder:
    """Takes a process to be in the session that was written last in its folder since it started."""

    programs: tuple[str, ...]

    def __init__(self, agent: str, claims: Claims) -> None:
        self._agent = agent
        self._claims = claims
        self._folders: dict[Process, str] = {}
        self._found: dict[Process, Presence] = {}
        self._left: dict[SessionKey, None] = {}
        self._read: dict[str, tuple[object, list[Stored]]] = {}

    def stamp(self, folder: str) -> object:
        """Something cheap that changes when `stored` would."""
        raise NotImplementedError

    def stored(self, folder: str, since: float) -> list[Stored] | None:
        """The sessions of a working folder that were written since then. None if they cannot be read."""
        raise NotImplementedError

    def find(self) -> list[Presence]:
        running = {process for name in self.programs for process in process_scan.running(name)}
        # The census leaves out a process while it runs a copy of itself.
        running |= {process for process in self._folders if processes.is_alive(process)}
        owners = self._claims.owners() if running else {}
        # Withdrawing a presence would end its session, so one that a plugin confirms stays as it is.
        found = {
            process: presence
            for process, presence in self._found.items()
            if process in running and owners.get(presence.report.key.id) == process
        }
        unspoken = running - set(owners.values())
        self._folders = {each: processes.folder(each.pid) if each in unspoken else "" for each in running}
        by_folder = defaultdict[str, list[Process]](list)
        for process in sorted(unspoken, key=lambda each: -each.started):
            by_folder[self._folders[process]].append(process)
        by_folder.pop("", None)
        self._read = {folder: self._refresh(folder, there) for folder, there in by_folder.items()}
        for folder, there in by_folder.items():
            free = [each for each in self._read[folder][1] if not _is_taken(owners.get(each.id), there)]
            found |= {process: self._presence(process, stored) for process, stored in _pair(there, free)}
        for key in {each.report.key for each in self._found.values()} - {
            p.report.key for p in found.values()
        }:
            remember(self._left, key, None)
        self._found = found
        return list(found.values())

    def _refresh(self, folder: str, there: list[Process]) -> tuple[object, list[Stored]]:
        stamp, known = (self.stamp(folder), there), self._read.get(folder, (None, []))
        if known[0] == stamp:
            return known
        stored = self.stored(folder, there[-1].started)
        return stamp, known[1] if stored is None else stored

    def _presence(self, process: Process, stored: Stored) -> Presence:
        key, before = SessionKey(self._agent, stored.id), self._found.get(process)
        # A guess is dated before anything that a plugin says, unless it must reopen a row that it closed.
        at = time.time() if key in self._left else 0.0
        if before and before.report.key == key:
            at = before.report.at
        facts = replace(stored.facts, process=process)
        return Presence(Report(key, at, Source.PROCESS, facts, stored.events))


def _is_taken(owner: Process | None, there: list[Process]) -> bool:
    """A plugin's session is free again only for a process that may have resumed it since."""
    return owner is not None and (processes.is_alive(owner) or owner.started > there[0].started)


def _pair(newest_first: list[Process], sessions: list[Stored]) -> Iterator[tuple[Process, Stored]]:
    free = sorted(sessions, key=lambda each: -each.updated)
    waiting = list(newest_first)
    # Among several processes, a session most likely belongs to the last that started before it did.
    for begun_there in (True, False) if len(waiting) > 1 else (False,):
        for process in list(waiting):
            for stored in free:
                if (stored.created if begun_there else stored.updated) >= process.started:
                    free.remove(stored)
                    waiting.remove(process)
                    yield process, stored
                    break
