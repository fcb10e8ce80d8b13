"""Keeping the launcher and the relay at their fixed path, outside any install of Sayso."""

import contextlib
import os
import re
import shlex
import sys
from pathlib import Path

import sayso_hooks
from sayso.agents import AGENTS
from sayso.fileedit.atomic import write_atomic
from sayso.storage import paths

_SOURCES = Path(sayso_hooks.__file__).parent


def install() -> None:
    """Write what is missing or out of date. Raises OSError."""
    paths.data_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
    _write_if_changed(_relay_path(), _relay_script().encode())
    _write_if_changed(paths.launcher(), os.fsencode(_launcher_script()))
    _write_if_changed(_bridge_path(), os.fsencode(_bridge_script()))


def remove() -> None:
    for path in (paths.launcher(), _relay_path(), _bridge_path()):
        path.unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        paths.data_dir().rmdir()


def _relay_path() -> Path:
    return paths.data_dir() / "relay.py"


def _bridge_path() -> Path:
    return paths.data_dir() / "bridge"


def _write_if_changed(path: Path, data: bytes) -> None:
    if not path.is_file() or path.read_bytes() != data:
        write_atomic(path, data, 0o700)


def _launcher_script() -> str:
    values = {
        "@SOCKET@": str(paths.socket()),
        # The interpreter behind the virtual environment starts sooner, and outlives it.
        "@PYTHON@": os.path.realpath(sys.executable),
        "@RELAY@": str(_relay_path()),
    }
    source = (_SOURCES / "launcher.sh").read_text()
    return re.sub("|".join(values), lambda placeholder: shlex.quote(values[placeholder[0]]), source)


def _relay_script() -> str:
    variables: set[str] = set()
    for agent in AGENTS.values():
        variables.update(agent.variables)
        if agent.folder_variable:
            variables.add(agent.folder_variable)
    source = (_SOURCES / "relay.py").read_text()
    return source.replace("@VARIABLES@", " ".join(sorted(variables)))


def _bridge_script() -> str:
    """What an SSH link sources to find this Sayso and its folders, which a bare login may not know."""
    variables = {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"}
    variables.update(agent.folder_variable for agent in AGENTS.values())
    assignments = [f"{name}={os.environ[name]}" for name in sorted(variables) if os.environ.get(name)]
    command = shlex.join(["env", *assignments, sys.executable, "-m", "sayso", "bridge"])
    return f"[ -x {shlex.quote(sys.executable)} ] && exec {command}\n"
