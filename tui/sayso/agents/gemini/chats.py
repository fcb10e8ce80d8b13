"""Finding Gemini's live sessions. No file names a process, so each is paired with a chat by time.

A process takes the first chat that begins in its folder after it starts. Its project's log of typed lines
then shows when it moved to a new chat or an old one.
"""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from sayso.agents.base import Presence, timestamp
from sayso.core import jsonio
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, table, text
from sayso.system import jsonl, process_scan, processes

# Unless a dialog holds it up, a process opens its chat within this time, and so does /clear.
_OPENS_WITHIN = 30.0
_CLEARS_WITHIN = 10.0
_LOG_LAG = 0.5
_LOG_TAIL = 256 * 1024
_MOST_SUBAGENTS = 32
_MOVES = re.compile(rb'\{[^{}]*"message":\s*"/(clear|new|resume|chat)\b[^{}]*\}')

_Move = tuple[str, str, float]  # a command that leaves a chat, its session and its time


def projects(folder: Path) -> dict[str, str]:
    """The name of each project's folder under `tmp/`, by the project's path."""
    names = table(jsonl.read_object(folder / "projects.json") or {}, "projects")
    return {path: name for path in names if (name := text(names, path))}


def header(path: str | Path) -> Json:
    return jsonl.first_record(path) or {}


def session_id(claimed: str, path: str) -> str:
    """After `--resume`, each hook but the first claims a new id. The transcript has the real one."""
    return (
        claimed
        if claimed and path.endswith(f"-{claimed[:8]}.jsonl")
        else text(header(path), "sessionId") or claimed
    )


def subagent_files(main: Path, session: str) -> list[os.DirEntry[str]]:
    files = jsonl.entries(main.parent / Path(session).name) if session else []
    return [file for file in files if file.name.endswith(".jsonl")]


def _written(path: str) -> float:
    stamp = jsonl.stamp(path)
    return stamp[2] / 1e9 if stamp else 0.0


@dataclass(frozen=True, slots=True)
class _Chat:
    id: str
    path: str
    began: float


@dataclass(slots=True)
class _Window:
    process: Process
    cwd: str
    resumes: bool
    chat: _Chat | None = None
    since: float = 0.0
    # The log goes on naming a process's first session after it has moved to another.
    ids: tuple[str, ...] = ()
    subagents: dict[str, float] = field(default_factory=dict)  # when each transcript began


class _Project:
    def __init__(self, folder: Path) -> None:
        self._chats, self._log = folder / "chats", folder / "logs.json"
        self._stamps: object = None
        self._known: dict[str, _Chat | None] = {}
        self._taken: set[str] = set()

    def pair(self, windows: list[_Window]) -> None:
        stamps = jsonl.stamp(self._chats), jsonl.stamp(self._log)
        if stamps == self._stamps and all(window.chat for window in windows):
            return
        self._stamps = stamps
        chats, moves = self._list(windows[0].process.started), self._moves()
        self._hand_out(chats, windows, moves)
        for window in windows:
            if window.resumes and window.chat is None:
                self._resume(window, window.process.started, chats, windows)
        for command, session, at in moves:
            for window in windows:
                if command in ("resume", "chat") and session in window.ids and at > window.since:
                    self._resume(window, at, chats, windows)
        self._hand_out(chats, windows, moves)  # a resumed chat may have been cleared since

    def _hand_out(self, chats: list[_Chat], windows: list[_Window], moves: list[_Move]) -> None:
        for chat in chats:
            if chat.path not in self._taken and (owner := _owner(chat, windows, moves)):
                self._give(owner, chat, chat.began)

    def _give(self, window: _Window, chat: _Chat, since: float) -> None:
        window.chat, window.since, window.ids = chat, since, (*window.ids, chat.id)
        self._taken.add(chat.path)

    def _resume(self, window: _Window, at: float, chats: list[_Chat], windows: list[_Window]) -> None:
        shown = [each.chat for each in windows]
        # The list of old chats can be closed with none chosen.
        floor = max(at, _written(window.chat.path) if window.chat else 0.0)
        touched = [c for c in chats if c not in shown and c.began < at and _written(c.path) >= floor]
        if touched:
            self._give(window, max(touched, key=lambda chat: _written(chat.path)), at)

    def _list(self, since: float) -> list[_Chat]:
        """The chats that were written to since then, oldest first."""
        known = {}
        for file in jsonl.entries(self._chats):
            if file.name.endswith(".jsonl") and _written(file.path) >= since:
                known[file.path] = self._known.get(file.path) or self._read(file.path)
        self._known = known
        return sorted((chat for chat in known.values() if chat), key=lambda chat: chat.began)

    def _read(self, path: str) -> _Chat | None:
        first = header(path)
        if not first:
            self._stamps = None  # it may be half written
        is_main = text(first, "sessionId") and text(first, "kind") != "subagent"
        return _Chat(first["sessionId"], path, timestamp(text(first, "startTime"))) if is_main else None

    def _moves(self) -> list[_Move]:
        try:
            with jsonl.open_regular(self._log) as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - _LOG_TAIL))
                found = [
                    (each[1].decode(), jsonio.load_object(each[0]) or {})
                    for each in _MOVES.finditer(file.read())
                ]
        except OSError:
            return []
        return [(name, text(line, "sessionId"), timestamp(text(line, "timestamp"))) for name, line in found]


def _owner(chat: _Chat, windows: list[_Window], moves: list[_Move]) -> _Window | None:
    for command, session, at in moves:
        if command in ("clear", "new") and -_LOG_LAG < chat.began - at < _CLEARS_WITHIN:
            for window in windows:
                if session in window.ids and window.since < min(at, chat.began):
                    return window
    # A process that resumes opens a chat too, and deletes it at once.
    free = [w for w in windows if w.chat is None and not w.resumes and w.process.started <= chat.began]
    fresh = [window for window in free if chat.began - window.process.started < _OPENS_WITHIN]
    return fresh[0] if fresh else free[-1] if free else None


class ChatFinder:
    def __init__(self, agent: str, folder: Path) -> None:
        self._agent = agent
        self._folder = folder
        self._names: tuple[object, dict[str, str]] = (None, {})
        self._windows: dict[Process, _Window] = {}
        self._projects: dict[str, _Project] = {}

    def find(self) -> list[Presence]:
        stamp = jsonl.stamp(self._folder / "projects.json")
        if stamp is None:
            return []
        if stamp != self._names[0]:
            self._names = stamp, projects(self._folder)
        self._windows = {
            each: self._windows.get(each) or _window(each) for each in process_scan.running(self._agent)
        }
        by_name = defaultdict[str, list[_Window]](list)
        for window in self._windows.values():
            if name := self._names[1].get(window.cwd):
                by_name[name].append(window)
        self._projects = {
            name: self._projects.get(name) or _Project(self._folder / "tmp" / name) for name in by_name
        }
        for name, windows in by_name.items():
            self._projects[name].pair(windows)
        return [self._presence(window, window.chat) for window in self._windows.values() if window.chat]

    def _presence(self, window: _Window, chat: _Chat) -> Presence:
        facts = Facts(project=window.cwd, process=window.process, transcript=chat.path)
        files = sorted((_written(file.path), file.path) for file in subagent_files(Path(chat.path), chat.id))
        window.subagents = {
            path: window.subagents.get(path) or timestamp(text(header(path), "startTime"))
            for written, path in files[-_MOST_SUBAGENTS:]
            if written >= window.since
        }
        # A cancelled subagent leaves no mark, but its parent writes nothing until it is over.
        moved_on = _written(chat.path) if window.subagents else 0.0
        ends = [
            Event(Kind.SUBAGENT_ENDED, moved_on, Source.PROCESS, Path(path).stem)
            for path, began in window.subagents.items()
            if 0 < began < moved_on
        ]
        # Every hook of the session is later than `since`, so what hooks say outweighs this guess.
        report = Report(
            SessionKey(self._agent, chat.id), window.since, Source.PROCESS, facts, ends, sole=True
        )
        return Presence(report, {Path(path).stem: path for path in window.subagents})


def _window(process: Process) -> _Window:
    return _Window(process, processes.folder(process.pid), process_scan.has_option(process, "-r", "--resume"))
