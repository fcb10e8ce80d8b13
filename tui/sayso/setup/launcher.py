"""Keeping the launcher and the relay at their fixed path, outside any install of Sayso.

Shells with other XDG variables write the same launcher, and so do machines that share the home.
So each adds to what it lists, and none cuts another's hub off.
"""

import contextlib
import functools
import os
import re
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

import sayso
import sayso_hooks
from sayso.agents import AGENTS
from sayso.fileedit.atomic import write_atomic
from sayso.storage import launcher_record, paths, running_hubs
from sayso.storage.launcher_record import LauncherRecord

_MAX_SOCKETS = 16
_MAX_PROGRAMS = 4
# For when Sayso's own is gone. On a Mac, /usr/bin/python3 may only offer to install Xcode's tools.
_SPARE_INTERPRETERS = (
    "/opt/homebrew/bin/python3" if sys.platform == "darwin" else "/usr/bin/python3",
    "/usr/local/bin/python3",
)


def install(*, hub_socket: Path | None = None) -> None:
    """Write what is missing or out of date. A hub that is starting gives its socket. Raises OSError."""
    paths.data_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
    _write_if_changed(_relay_path(), _relay_script().encode())
    _write_if_changed(paths.launcher(), os.fsencode(_launcher_script(_new_record(hub_socket))))
    _write_if_changed(_bridge_path(), os.fsencode(_bridge_script()))


def remove() -> None:
    for path in (paths.launcher(), _relay_path(), _bridge_path()):
        path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        paths.data_dir().rmdir()


def has_interpreter(record: LauncherRecord) -> bool:
    return _any_executable([*record.interpreters, *_SPARE_INTERPRETERS])


def lost_interpreter() -> str | None:
    """The interpreter that the launcher was written for, if it and all of the earlier ones are gone."""
    record = launcher_record.read(paths.launcher())
    if record and record.interpreters and not _any_executable(record.interpreters):
        return record.interpreters[0]
    return None


def _any_executable(programs: Iterable[str]) -> bool:
    return any(os.access(program, os.X_OK) for program in programs)


def _relay_path() -> Path:
    return paths.data_dir() / "relay.py"


def _bridge_path() -> Path:
    return paths.data_dir() / "bridge"


def _write_if_changed(path: Path, data: bytes) -> None:
    if not path.is_file() or path.read_bytes() != data:
        write_atomic(path, data, 0o700)


def _new_record(hub_socket: Path | None) -> LauncherRecord:
    old = launcher_record.read(paths.launcher())
    if old is None or _is_copy(old):
        old = LauncherRecord()
    # The interpreter behind the virtual environment starts sooner, and outlives it.
    interpreter = os.path.realpath(sys.executable)
    return LauncherRecord(
        sockets=_sockets(old.sockets, hub_socket),
        interpreters=_unique([interpreter, *old.interpreters])[:_MAX_PROGRAMS],
        relays=_unique([str(_relay_path()), *old.relays])[:_MAX_PROGRAMS],
    )


def _is_copy(record: LauncherRecord) -> bool:
    """Whether it was copied from another home on this machine, whose hubs are not ours."""
    return any(os.path.exists(relay) and not _relay_path().samefile(relay) for relay in record.relays)


def _sockets(listed: tuple[str, ...], hub_socket: Path | None) -> tuple[str, ...]:
    """A hook calls the first that accepts, so the order matters only among hubs that run at once."""
    # A sandboxed agent may write to /tmp, so a socket there is listed only by a hub that needs it.
    own = [
        str(path) for path in paths.sockets() if path in (paths.socket(), hub_socket) or str(path) in listed
    ]
    separate = [str(hub.socket) for hub in running_hubs.find() if _has_another_launcher(hub)]
    running = [path for path in listed if running_hubs.accepts(path)]
    if hub_socket:
        # Two Saysos with a launcher each were meant to be apart, and their rules may differ.
        others = [path for path in listed if path not in (*own, *separate)]
        earlier = [path for path in others if path in running]
        ordered = _unique([*earlier, *own, *others])
    elif running_hubs.own_socket():
        ordered = _unique([*listed, *own])
    else:
        ordered = _unique([*listed, *own, *separate])
    kept = _unique([*own, *running, *separate, *listed])[:_MAX_SOCKETS]
    return tuple(path for path in ordered if path in kept)


def _has_another_launcher(hub: running_hubs.RunningHub) -> bool:
    record = launcher_record.read(hub.launcher)
    return hub.launcher != paths.launcher() and record is not None and str(hub.socket) in record.sockets


def _unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))


@functools.cache
def _source(name: str) -> str:
    """Read once, so that a hub can restore its files after the package has moved."""
    return Path(sayso_hooks.__file__).with_name(name).read_text()


def _launcher_script(record: LauncherRecord) -> str:
    values = {
        "@RECORD@": record.as_line(),
        "@SOCKETS@": shlex.join(record.sockets),
        "@INTERPRETERS@": shlex.join(_unique([*record.interpreters, *_SPARE_INTERPRETERS])),
        "@RELAYS@": shlex.join(record.relays),
    }
    return re.sub("|".join(values), lambda placeholder: values[placeholder[0]], _source("launcher.sh"))


def _relay_script() -> str:
    variables: set[str] = set()
    for agent in AGENTS.values():
        variables.update(agent.variables)
        if agent.folder_variable:
            variables.add(agent.folder_variable)
    return _source("relay.py").replace("@VARIABLES@", " ".join(sorted(variables)))


def _bridge_script() -> str:
    """What an SSH link sources to find this Sayso and its folders, which a bare login may not know."""
    variables = {*paths.xdg_folders(), *(agent.folder_variable for agent in AGENTS.values())}
    assignments = [f"{name}={os.environ[name]}" for name in sorted(variables) if os.environ.get(name)]
    command = shlex.join(["env", *assignments, sys.executable, "-m", "sayso", "bridge"])
    is_installed = f"[ -x {shlex.quote(sys.executable)} ] && [ -f {shlex.quote(sayso.__file__)} ]"
    return f"{is_installed} && exec {command}\n"
