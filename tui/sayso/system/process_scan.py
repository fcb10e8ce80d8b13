"""Which programs this user runs, by command line: `node …/bin/NAME` counts as NAME.

All finders share one scan, which reads only the processes that are new since the last.
"""

import contextlib
import itertools
import os
import re
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

import psutil

from sayso.core.bounded import remember
from sayso.core.events import Process
from sayso.system import processes

_MIN_SCAN_INTERVAL = 0.5
# For this long a new process may still become another program, as `env` and wrapper scripts do.
_EXEC_PERIOD = 5.0
# A launcher outlives its child for a moment, and must not pass for the agent meanwhile.
_LAUNCHER_EXIT_TIME = 10.0
_JAVASCRIPT_RUNTIME = re.compile(r"node(js)?\d*|bun|deno")
_OPTIONS_WITH_VALUE = frozenset({"-r", "--require", "--import", "--loader"})


def program(arguments: Sequence[str]) -> str:
    """The name that a command line runs: the script's, if it starts with a JavaScript runtime."""
    words = iter(arguments)
    name = os.path.basename(next(words, ""))
    if _JAVASCRIPT_RUNTIME.fullmatch(name):
        for word in words:
            if word in _OPTIONS_WITH_VALUE:
                next(words, None)
            elif not word.startswith("-"):
                return re.sub(r"\.[cm]?js$", "", os.path.basename(word))
    return name


def program_of(pid: int) -> str:
    return program(processes.arguments(pid))


class _Entry(NamedTuple):
    """What a scan keeps of a process. It is empty for another user's, and for a mere fork."""

    program: str = ""
    parent: int = 0


def _read_entry(pid: int) -> _Entry:
    # An agent forks for each command. The copy would pass for the agent that started itself again.
    if processes.is_mere_fork(pid):
        return _Entry()
    with contextlib.suppress(*processes.ERRORS):
        handle = psutil.Process(pid)
        if handle.uids().real == os.getuid():
            return _Entry(program(handle.cmdline()), handle.ppid())
    return _Entry()


def last_pid() -> bytes | None:
    """The last pid that Linux gave out. While it stays the same, there is no need to list the processes."""
    try:
        with open("/proc/loadavg", "rb", buffering=0) as file:
            last = file.read(128).rpartition(b" ")[2].strip()
    except OSError:
        return None
    return last if last.strip(b"0") else None  # sandboxes and some containers always say 0


def _started_recently(pid: int) -> bool:
    with contextlib.suppress(*processes.ERRORS):
        # psutil's start times are up to a second early.
        return time.time() - psutil.Process(pid).create_time() < _EXEC_PERIOD + 1
    return False


class _ProcessTable:
    """The result of the latest scan."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[int, _Entry] = {}
        self._reread_until: dict[int, float] = {}  # the processes that may still become another program
        self._parents: dict[str, dict[int, int]] = {}
        self._scanned_at = -_MIN_SCAN_INTERVAL
        self._newest_pid: bytes | None = None

    def parents_by_program(self) -> dict[str, dict[int, int]]:
        """For each program, the parent of each of its pids."""
        with self._lock:
            now = time.monotonic()
            if now - self._scanned_at >= _MIN_SCAN_INTERVAL:
                self._scan(now)
                self._scanned_at = now
            return self._parents

    def _scan(self, now: float) -> None:
        newest_pid = last_pid()
        none_started = newest_pid is not None and newest_pid == self._newest_pid
        self._newest_pid = newest_pid
        if none_started and not self._reread_until:
            return

        pids = set(psutil.pids())
        to_read = {pid for pid in pids if pid in self._reread_until or pid not in self._entries}
        deadlines = {pid: self._reread_until.get(pid, now + _EXEC_PERIOD) for pid in to_read}
        if self._entries:
            self._reread_until = {pid: until for pid, until in deadlines.items() if now < until}
        else:
            # Of all that ran before the first scan, only the latest need to be read again.
            self._reread_until = {pid: until for pid, until in deadlines.items() if _started_recently(pid)}

        self._entries = {pid: _read_entry(pid) if pid in to_read else self._entries[pid] for pid in pids}
        self._parents = {}
        for pid, entry in self._entries.items():
            self._parents.setdefault(entry.program, {})[pid] = entry.parent


_table = _ProcessTable()
_launcher_until: dict[Process, float] = {}


def running(name: str) -> list[Process]:
    """This program's live processes, oldest first. Where it started itself again, only the child."""
    parents = _table.parents_by_program().get(name, {})
    live = [process for process in map(processes.identify, parents) if process]
    launchers = {parents[process.pid] for process in live}
    now = time.monotonic()
    for process in live:
        if process.pid in launchers:
            remember(_launcher_until, process, now + _LAUNCHER_EXIT_TIME)
    children = [process for process in live if _launcher_until.get(process, now) <= now]
    return sorted(children, key=lambda process: process.started)


def matching(pattern: re.Pattern[str]) -> list[Process]:
    """The live processes of every program whose name contains `pattern`."""
    names = [name for name in _table.parents_by_program() if pattern.search(name)]
    return [process for name in names for process in running(name)]


def has_option(process: Process | None, *options: str) -> bool:
    if process is None:
        return False
    words = processes.arguments(process.pid)[1:]
    return any(word.partition("=")[0] in options for word in words)


def option_value(arguments: Sequence[str], option: str) -> str | None:
    """The option's last value."""
    found = None
    for word, following in itertools.pairwise([*arguments, ""]):
        name, has_value, value = word.partition("=")
        if name == option:
            found = value if has_value else following
    return found


def runner(pid: int) -> Process | None:
    """The process or its nearest ancestor that is not a shell."""
    for process in processes.lineage(pid):
        if not processes.is_shell(process.pid):
            return process
    return None


def hook_caller_by_command_line(pid: int, name: str) -> Process | None:
    """Like `processes.hook_caller`, but it first looks for the agent's name in command lines."""
    for process in processes.lineage(pid):
        if program_of(process.pid) == name:
            return process
        if not processes.is_shell(process.pid):
            break
    return processes.hook_caller(pid, name)
