"""Finding Copilot's live sessions by their `inuse.<pid>.lock` files. One process can hold several."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Presence, timestamp
from sayso.agents.copilot import transcript
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, table, text
from sayso.system import jsonl, namespaces, process_scan, processes

# A lock follows its folder, or its session's first heartbeat, within this time.
_MAX_LOCK_DELAY = 3.0
_LOCK_NAME = re.compile(r"inuse\.(?P<pid>\d+)\.lock")
# A process keeps one such file open for each session that it holds.
_HOLD_FILE = re.compile(r"/session-state/[^/]+/inuse\.\d+\.hold$")


def is_headless(process: Process | None) -> bool:
    return process_scan.has_option(process, "-p", "--prompt")


def shows_one_session(process: Process) -> bool:
    """Whether what is typed in the process's pane can only reach its one session."""
    hold_files = [path for path in processes.open_files(process.pid) if _HOLD_FILE.search(path)]
    if len(hold_files) > 1:
        return False
    return not is_headless(process) and not process_scan.has_option(process, "--acp")


@dataclass(slots=True)
class _Lock:
    path: str
    taken_at: float
    holder: Process
    project: str
    heartbeat: Event | None = None
    is_shown_by_holder: bool = False

    def is_held(self) -> bool:
        return jsonl.stamp(self.path) is not None and processes.is_alive(self.holder)


class LockFinder:
    """Finds the sessions whose lock a live process holds, each with its latest heartbeat."""

    def __init__(self, agent: str, folder: Path) -> None:
        self._agent = agent
        self._folder = folder
        self._sessions_folder = folder / "session-state"
        self._heartbeats_file = folder / "open-sessions-state.json"
        self._stamps: object = (None, None)  # of those two
        self._scan_until = 0.0
        # These three are by session id.
        self._folder_stamps: dict[str, object] = {}
        self._heartbeats: Json = {}
        self._locks: dict[str, _Lock] = {}

    def find(self) -> list[Presence]:
        stamps = (jsonl.stamp(self._sessions_folder), jsonl.stamp(self._heartbeats_file))
        if stamps != self._stamps:
            self._stamps = stamps
            self._scan_until = time.monotonic() + _MAX_LOCK_DELAY
        if time.monotonic() < self._scan_until:
            self._scan()
        self._locks = {session_id: lock for session_id, lock in self._locks.items() if lock.is_held()}
        for session_id, lock in self._locks.items():
            _update_heartbeat(lock, table(self._heartbeats, session_id))
        return [self._presence(session_id, lock) for session_id, lock in self._locks.items()]

    def _scan(self) -> None:
        self._heartbeats = jsonl.read_object(self._heartbeats_file) or self._heartbeats
        old_stamps = self._folder_stamps
        self._folder_stamps = {
            folder.name: jsonl.stamp(folder.path) for folder in jsonl.entries(self._sessions_folder)
        }
        for session_id, stamp in self._folder_stamps.items():
            if stamp != old_stamps.get(session_id):
                self._update_lock(session_id)
        for lock in self._locks.values():
            lock.is_shown_by_holder = shows_one_session(lock.holder)

    def _update_lock(self, session_id: str) -> None:
        newest = max(self._live_locks(session_id), key=lambda lock: lock.taken_at, default=None)
        if newest is None:
            return
        known = self._locks.get(session_id)
        if known is None or known.holder != newest.holder:
            self._locks[session_id] = newest

    def _live_locks(self, session_id: str) -> list[_Lock]:
        locks = []
        for file in jsonl.entries(self._sessions_folder / session_id):
            match = _LOCK_NAME.fullmatch(file.name)
            if match is None:
                continue
            stamp = jsonl.stamp(file.path)
            if stamp is None:
                continue
            # A killed process leaves its lock behind, and a later process may get its pid.
            if holder := namespaces.writer(int(match["pid"]), stamp.modified_at, self._agent):
                locks.append(_Lock(file.path, stamp.modified_at, holder, self._project(session_id, holder)))
        return locks

    def _project(self, session_id: str, holder: Process) -> str:
        header = jsonl.first_record(transcript.path(self._folder, session_id)) or {}
        return text(table(table(header, "data"), "context"), "cwd") or processes.folder(holder.pid)

    def _presence(self, session_id: str, lock: _Lock) -> Presence:
        facts = Facts(
            project=lock.project or None,
            process=lock.holder,
            client_process=lock.holder if lock.is_shown_by_holder else None,
            transcript=str(transcript.path(self._folder, session_id)),
        )
        events = [lock.heartbeat] if lock.heartbeat else []
        key = SessionKey(self._agent, session_id)
        return Presence(Report(key, lock.taken_at, Source.HEARTBEAT, facts, events))


def _update_heartbeat(lock: _Lock, entry: Json) -> None:
    """Esc before any output takes the message out of the transcript, perhaps before Sayso has read it."""
    at = timestamp(text(entry, "refreshedAt"))
    if at < lock.holder.started:
        return  # an earlier process wrote it
    is_busy = bool(entry.get("working"))
    was_busy = lock.heartbeat is not None and lock.heartbeat.kind is Kind.HEARTBEAT_BUSY
    if is_busy and was_busy:
        return  # keep the time at which it became busy
    lock.heartbeat = Event(Kind.HEARTBEAT_BUSY if is_busy else Kind.HEARTBEAT_IDLE, at, Source.HEARTBEAT)
