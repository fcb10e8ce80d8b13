"""Which programs this user runs, by command line: `node …/bin/NAME` counts as NAME.

All finders share one scan, which reads only the processes that are new since the last.
"""

import contextlib
import os
import re
import threading
import time
from collections.abc import Sequence

import psutil

from sayso.core.events import Process
from sayso.policy.shell.wrappers import SHELLS
from sayso.system import processes

_FRESH_FOR = 0.5
# A new process may still become another program, as `env` and wrapper scripts do.
_SETTLES_WITHIN = 5.0
_INTERPRETERS = re.compile(r"node(js)?\d*|bun|deno")
_OPTIONS_WITH_VALUE = frozenset({"-r", "--require", "--import", "--loader"})


def program(arguments: Sequence[str]) -> str:
    """The name that a command line runs: the script's, if it starts with a JavaScript runtime."""
    words = iter(arguments)
    name = os.path.basename(next(words, ""))
    if _INTERPRETERS.fullmatch(name):
        for word in words:
            if word in _OPTIONS_WITH_VALUE:
                next(words, None)
            elif not word.startswith("-"):
                return re.sub(r"\.[cm]?js$", "", os.path.basename(word))
    return name


def program_of(pid: int) -> str:
    return program(processes.arguments(pid))


def _read(pid: int) -> tuple[str, int]:
    """A process's program and parent. Another user's has neither."""
    with contextlib.suppress(psutil.Error):
        handle = psutil.Process(pid)
        if handle.uids().real == os.getuid():
            return program(handle.cmdline()), handle.ppid()
    return "", 0


def _newest_pid() -> bytes | None:
    """Linux tells the last pid that it gave out, which spares listing them while none starts."""
    try:
        with open("/proc/loadavg", "rb", buffering=0) as file:
            last = file.read(128).rpartition(b" ")[2].strip()
    except OSError:
        return None
    return last if last.strip(b"0") else None  # sandboxes and some containers always say 0


class _Census:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: dict[int, tuple[str, int]] = {}
        self._young: dict[int, float] = {}  # each with the time when it has settled
        self._parents: dict[str, dict[int, int]] = {}  # by program, then by pid
        self._scanned_at = -_FRESH_FOR
        self._newest: bytes | None = None

    def programs(self) -> dict[str, dict[int, int]]:
        with self._lock:
            if (now := time.monotonic()) - self._scanned_at >= _FRESH_FOR:
                self._scan(now)
                self._scanned_at = now
            return self._parents

    def _scan(self, now: float) -> None:
        before, self._newest = self._newest, _newest_pid()
        if before is not None and before == self._newest and not self._young:
            return
        pids = set(psutil.pids())
        young = {pid: self._young.get(pid, now + _SETTLES_WITHIN) for pid in pids if self._is_unsettled(pid)}
        self._young = {pid: settled for pid, settled in young.items() if now < settled}
        if not self._known:
            # Of all that ran before the first scan, only the latest need another look.
            self._young = {pid: settled for pid, settled in young.items() if _is_recent(pid)}
        self._known = {pid: _read(pid) if pid in young else self._known[pid] for pid in pids}
        self._parents = {}
        for pid, (name, parent) in self._known.items():
            self._parents.setdefault(name, {})[pid] = parent

    def _is_unsettled(self, pid: int) -> bool:
        return pid in self._young or pid not in self._known


def _is_recent(pid: int) -> bool:
    with contextlib.suppress(psutil.Error):
        return time.time() - psutil.Process(pid).create_time() < _SETTLES_WITHIN + 1
    return False


_census = _Census()


def running(name: str) -> list[Process]:
    """This program's live processes, oldest first. Where it started itself again, only the child."""
    parents = _census.programs().get(name, {})
    live = {pid: process for pid in parents if (process := processes.identify(pid))}
    launchers = {parents[pid] for pid in live}
    return sorted((each for pid, each in live.items() if pid not in launchers), key=lambda each: each.started)


def matching(pattern: re.Pattern[str]) -> list[Process]:
    """The live processes of every program whose name holds `pattern`."""
    return [process for name in _census.programs() if pattern.search(name) for process in running(name)]


def has_option(process: Process | None, *options: str) -> bool:
    words = processes.arguments(process.pid)[1:] if process else ()
    return any(word.partition("=")[0] in options for word in words)


def runner(pid: int) -> Process | None:
    """The process or its nearest ancestor that is not a shell."""
    lineage = processes.lineage(pid)
    return next((each for each in lineage if processes.name(each.pid).lstrip("-") not in SHELLS), None)


def hook_caller(pid: int, name: str) -> Process | None:
    """`processes.hook_caller`, for an agent that only its command line names."""
    for process in processes.lineage(pid):
        if program_of(process.pid) == name:
            return process
        if processes.name(process.pid).lstrip("-") not in SHELLS:
            break
    return processes.hook_caller(pid, name)
