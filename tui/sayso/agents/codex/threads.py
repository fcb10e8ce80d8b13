"""Finding Codex's live threads by their writer locks.

A lock outlives its window: by a minute after /new, and after a quit too when a daemon holds it.
So each thread is paired with a window, which shows only its most recent one.
"""

import os
import time
from collections import defaultdict
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path

from sayso.agents.base import Presence
from sayso.agents.codex import transcript, windows
from sayso.agents.codex.insight import Insight
from sayso.agents.codex.loaded import LOCKS, Thread, locked_at
from sayso.core.events import Facts, Process, Report, SessionKey, Source
from sayso.core.jsonio import text
from sayso.system import jsonl, processes

# A new lock's holder and rollout show up within this time, and a window opens its first thread within it.
_SETTLES_WITHIN = 3.0
_FIRST_THREAD_WITHIN = 15.0
# A subagent's lock comes before the rollout that says what it is.
_UNNAMED_FOR = 0.5
_NO_WINDOW = frozenset({"app-server", "exec", "e", "mcp", "mcp-server", "login", "review", "sandbox"})


def is_server(process: Process) -> bool:
    return "app-server" in processes.arguments(process.pid)[1:]


class ThreadFinder:
    is_complete = True

    def __init__(self, agent: str, folder: Path, insight: Insight) -> None:
        self._insight = insight
        self._agent = agent
        self._folder = folder
        self._threads: dict[str, Thread] = {}
        self._windows: dict[Process, str] = {}  # each with its folder
        self._servers: set[Process] = set()
        self._listings: dict[Path, tuple[object, list[str]]] = {}
        self._titled: tuple[object, set[str]] = (None, set())
        self._scan_until = 0.0

    def find(self) -> list[Presence]:
        now = time.time()
        self._list_locks(now)
        held = [thread for thread in self._threads.values() if thread.holder]
        unheld = len(held) < len(self._threads) and now < self._scan_until
        # A window that resumes a thread that is still loaded takes no new lock.
        orphans = any(thread.window and not processes.is_alive(thread.window) for thread in held)
        if unheld or orphans:
            self._scan_processes()
        alive = {
            holder
            for holder in {t.holder for t in self._threads.values()}
            if holder and processes.is_alive(holder)
        }
        live = [thread for thread in self._threads.values() if thread.holder in alive]
        for thread in live:
            self._read_header(thread)
        mains = sorted((thread for thread in live if not thread.parent), key=lambda thread: thread.id)
        served = [thread for thread in mains if thread.holder in self._servers]
        clients = self._windows.keys() - {thread.holder for thread in mains}
        certain = windows.certain(served, clients, self._insight, now) if served else {}
        self._pair(mains)
        shown = self._shown(mains, now)
        self._read_titles(shown)
        for thread in mains:
            thread.shown_since = (thread.shown_since or now) if thread in shown else 0.0
        return [self._presence(thread, live, certain.get(thread)) for thread in shown]

    def _list_locks(self, now: float) -> None:
        old, self._threads = self._threads, {}
        for lock in jsonl.entries(self._folder / LOCKS):
            thread_id = lock.name.removesuffix(".lock")
            if not lock.name.startswith(".") and (at := locked_at(self._folder, thread_id)):
                thread = old.get(thread_id)
                if thread is None or thread.locked_at != at:
                    thread, self._scan_until = Thread(thread_id, at), now + _SETTLES_WITHIN
                self._threads[thread_id] = thread

    def _scan_processes(self) -> None:
        """A lock counts only while a process has it open: a killed one leaves the file behind."""
        self._windows, self._servers, home = {}, set(), f"{self._folder.resolve()}/"
        for process in processes.named("codex"):
            files = [path for path in processes.open_files(process.pid) if path.startswith(home)]
            arguments = processes.arguments(process.pid)
            if "app-server" in arguments[1:]:
                self._servers.add(process)
            for path in files:
                stem, suffix = os.path.splitext(os.path.basename(path))
                if suffix == ".lock" and (thread := self._threads.get(stem)):
                    thread.holder = process
                    if process not in self._servers:
                        thread.window = process
                elif suffix == ".jsonl" and (thread := self._threads.get(stem[-36:])):
                    thread.rollout = path
            is_window = processes.name(process.pid) == "codex" and not _NO_WINDOW & set(arguments[1:2])
            if files and is_window and process not in self._servers:
                self._windows[process] = _working_folder(process, arguments)

    def _read_header(self, thread: Thread) -> None:
        if thread.rollout is None:
            # A rollout appears with the first prompt, in the folder of the day that its thread began.
            began = date.fromtimestamp(thread.locked_at)
            for day in dict.fromkeys((began, began - timedelta(days=1), date.today())):
                folder = self._folder / "sessions" / f"{day:%Y/%m/%d}"
                if name := next((n for n in self._listing(folder) if n.endswith(f"{thread.id}.jsonl")), None):
                    thread.rollout = str(folder / name)
        if thread.rollout and not thread.header:
            thread.header = transcript.header(thread.rollout)

    def _listing(self, folder: Path) -> list[str]:
        stamp = jsonl.stamp(folder)
        if folder not in self._listings or self._listings[folder][0] != stamp:
            self._listings[folder] = stamp, [entry.name for entry in jsonl.entries(folder)]
        return self._listings[folder][1]

    def _pair(self, threads: list[Thread]) -> None:
        """Give the daemon's threads their windows, where only one can be meant. Oldest first."""
        own = {thread.holder for thread in threads}
        clients = {window: cwd for window, cwd in self._windows.items() if window not in own}
        for thread in threads:
            if thread.window or text(thread.header, "originator") not in ("", "codex-tui"):
                continue
            cwd, taken = text(thread.header, "cwd"), {other.window for other in threads}
            older = [w for w in clients if w.started <= thread.locked_at and cwd in ("", clients[w])]
            fresh = [
                w for w in older if w not in taken and thread.locked_at - w.started < _FIRST_THREAD_WITHIN
            ]
            if fresh or len(older) == 1:
                thread.window = max(fresh or older, key=lambda window: window.started)
        for window in clients.keys() - {thread.window for thread in threads}:
            # With no thread of its own, it has resumed one that another window left.
            left = [
                t
                for t in threads
                if text(t.header, "cwd") == clients[window]
                and (t.window not in clients or (t.is_left and t.id in self._insight.resumed))
            ]
            if left and time.time() - window.started > _SETTLES_WITHIN:
                max(left, key=lambda thread: thread.active_at).window = window

    def _shown(self, threads: list[Thread], now: float) -> list[Thread]:
        by_window = defaultdict[Process | None, list[Thread]](list)
        for thread in threads:
            if thread.header or now - thread.locked_at > _UNNAMED_FOR:
                by_window[thread.window].append(thread)
        shown = [thread for thread in by_window.pop(None, []) if thread.header and self._may_be_open(thread)]
        for window, group in by_window.items():
            is_open = window is not None and processes.is_alive(window)
            if is_open and len(group) == 1:
                shown += group
                continue
            # A turn goes on without its window. The automatic reviewer's lock comes just after its thread's.
            working = [thread for thread in group if thread.is_in_turn()]
            latest = max(thread.active_at for thread in group)
            newest = next(t for t in group if t.active_at >= latest - (0 if t.header else _UNNAMED_FOR))
            shown += working or ([newest] if is_open else [])
        return shown

    def _may_be_open(self, thread: Thread) -> bool:
        """For a thread with no known window: another kind of client has it, or some window in its folder."""
        if text(thread.header, "originator") != "codex-tui" or thread.is_in_turn():
            return True
        return any(
            cwd == thread.header.get("cwd") and processes.is_alive(w) for w, cwd in self._windows.items()
        )

    def _read_titles(self, threads: list[Thread]) -> None:
        index = self._folder / "session_index.jsonl"
        if (stamp := jsonl.stamp(index)) != self._titled[0]:
            self._titled = stamp, set()
        for thread in threads:
            if stamp and thread.id not in self._titled[1]:
                self._titled[1].add(thread.id)
                record = jsonl.last_record(index, os.fsencode(thread.id), budget=1024 * 1024) or {}
                thread.title = text(record, "thread_name") or thread.title

    def _presence(self, thread: Thread, live: list[Thread], window: Process | None) -> Presence:
        folder = text(thread.header, "cwd") or (self._windows.get(thread.window) if thread.window else None)
        facts = Facts(project=folder, process=thread.holder, transcript=thread.rollout, title=thread.title)
        facts.window = window
        key, sole = SessionKey(self._agent, thread.id), thread.holder not in self._servers
        children = {
            child.id: child.rollout
            for child in live
            if child.parent == thread.id and child.rollout and child.header.get("thread_source") == "subagent"
        }
        return Presence(Report(key, thread.shown_since, Source.PROCESS, facts, sole=sole), children)


def _working_folder(process: Process, arguments: list[str]) -> str:
    chosen = next((after for flag, after in pairwise(arguments) if flag in ("-C", "--cd")), "")
    return os.path.normpath(os.path.join(processes.folder(process.pid), chosen))
