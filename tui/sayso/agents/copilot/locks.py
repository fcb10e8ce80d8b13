"""Finding Copilot's live sessions by their `inuse.<pid>.lock` files. One process can hold several."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Presence, timestamp
from sayso.agents.copilot import transcript
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, table, text
from sayso.system import jsonl, process_scan, processes

# A lock follows its folder, or its session's first heartbeat, within this time.
_SETTLES_WITHIN = 3.0
_START_SLACK = 2.0
_HOLD = re.compile(r"/session-state/[^/]+/inuse\.\d+\.hold$")


def is_headless(process: Process | None) -> bool:
    return process_scan.has_option(process, "-p", "--prompt")


def shows_one_session(process: Process) -> bool:
    """Whether what is typed in the process's pane can only reach its one session."""
    held = sum(bool(_HOLD.search(path)) for path in processes.open_files(process.pid))
    return held <= 1 and not is_headless(process) and not process_scan.has_option(process, "--acp")


@dataclass(slots=True)
class _Lock:
    path: str
    at: float
    holder: Process
    project: str
    pulse: Event | None = None
    is_shown: bool = False


class LockFinder:
    def __init__(self, agent: str, folder: Path) -> None:
        self._agent = agent
        self._folder = folder
        self._sessions = folder / "session-state"
        self._heartbeat = folder / "open-sessions-state.json"
        self._stamps: object = (None, None)
        self._scan_until = 0.0
        self._listed: dict[str, object] = {}
        self._beats: Json = {}
        self._locks: dict[str, _Lock] = {}

    def find(self) -> list[Presence]:
        stamps = jsonl.stamp(self._sessions), jsonl.stamp(self._heartbeat)
        if stamps != self._stamps:
            self._stamps, self._scan_until = stamps, time.monotonic() + _SETTLES_WITHIN
        if time.monotonic() < self._scan_until:
            self._scan()
        self._locks = {
            session_id: lock
            for session_id, lock in self._locks.items()
            if jsonl.stamp(lock.path) and processes.is_alive(lock.holder)
        }
        return [self._presence(session_id, lock) for session_id, lock in self._locks.items()]

    def _scan(self) -> None:
        self._beats = jsonl.read_object(self._heartbeat) or self._beats
        before = self._listed
        self._listed = {folder.name: jsonl.stamp(folder.path) for folder in jsonl.entries(self._sessions)}
        for session_id, stamp in self._listed.items():
            if stamp != before.get(session_id) and (lock := self._live_lock(session_id)):
                known = self._locks.get(session_id)
                self._locks[session_id] = known if known and known.holder == lock.holder else lock
        for lock in self._locks.values():
            lock.is_shown = shows_one_session(lock.holder)

    def _live_lock(self, session_id: str) -> _Lock | None:
        found = []
        for file in jsonl.entries(self._sessions / session_id):
            named = re.fullmatch(r"inuse\.(\d+)\.lock", file.name)
            holder = processes.identify(int(named[1])) if named else None
            # A killed process leaves its lock behind, and another may get its pid.
            if (
                holder
                and (stamp := jsonl.stamp(file.path))
                and holder.started <= stamp[2] / 1e9 + _START_SLACK
            ):
                found.append(_Lock(file.path, stamp[2] / 1e9, holder, self._project(session_id, holder)))
        return max(found, key=lambda lock: lock.at, default=None)

    def _project(self, session_id: str, holder: Process) -> str:
        header = jsonl.first_record(transcript.path(self._folder, session_id)) or {}
        return text(table(table(header, "data"), "context"), "cwd") or processes.folder(holder.pid)

    def _presence(self, session_id: str, lock: _Lock) -> Presence:
        # Esc before any output takes the prompt out of the transcript, so only this shows the turn's end.
        beat = table(self._beats, session_id)
        kind = Kind.HEARTBEAT_BUSY if beat.get("working") else Kind.HEARTBEAT_IDLE
        stays_busy = lock.pulse and lock.pulse.kind is kind is Kind.HEARTBEAT_BUSY
        if (at := timestamp(text(beat, "refreshedAt"))) >= lock.holder.started and not stays_busy:
            lock.pulse = Event(kind, at, Source.HEARTBEAT)
        path = transcript.path(self._folder, session_id)
        facts = Facts(project=lock.project or None, process=lock.holder, transcript=str(path))
        facts.window = lock.holder if lock.is_shown else None
        events = [lock.pulse] if lock.pulse else []
        return Presence(Report(SessionKey(self._agent, session_id), lock.at, Source.HEARTBEAT, facts, events))
