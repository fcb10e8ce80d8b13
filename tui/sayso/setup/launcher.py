"""Keeping the launcher and the relay at their fixed path, outside any install of Sayso."""

import contextlib
import os
import re
import shlex
import sys
from pathlib import Path

import sayso_hooks
from sayso.agents import AGENTS
from sayso.agents.base import Site
from sayso.fileedit.files import write_atomic
from sayso.storage import paths


def site() -> Site:
    return Site(paths.launcher(), paths.socket(), paths.data_dir(), paths.state_dir())


def _relay() -> Path:
    return paths.data_dir() / "relay.py"


def _bridge() -> Path:
    return paths.data_dir() / "bridge"


def _bridge_note() -> str:
    """What an SSH link sources to find this Sayso and its folders, which a bare login may not know."""
    names = {
        "XDG_CONFIG_HOME",
        "XDG_DATA_HOME",
        "XDG_STATE_HOME",
        *(a.folder_variable for a in AGENTS.values()),
    }
    settings = [f"{name}={os.environ[name]}" for name in sorted(names) if os.environ.get(name)]
    command = shlex.join(["env", *settings, sys.executable, "-m", "sayso", "bridge"])
    return f"[ -x {shlex.quote(sys.executable)} ] && exec {command}\n"


def install() -> None:
    """Write what is missing or out of date. Raises OSError."""
    shipped = Path(sayso_hooks.__file__).parent
    # The interpreter behind the virtual environment starts sooner, and outlives it.
    values = {"SOCKET": paths.socket(), "PYTHON": os.path.realpath(sys.executable), "RELAY": _relay()}
    script = re.sub(
        r"@(SOCKET|PYTHON|RELAY)@",
        lambda name: shlex.quote(str(values[name[1]])),
        (shipped / "launcher.sh").read_text(),
    )
    variables = sorted({name for agent in AGENTS.values() for name in agent.variables})
    paths.data_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
    for path, data in (
        (_relay(), (shipped / "relay.py").read_text().replace("@VARIABLES@", " ".join(variables)).encode()),
        (paths.launcher(), os.fsencode(script)),
        (_bridge(), os.fsencode(_bridge_note())),
    ):
        if not path.is_file() or path.read_bytes() != data:
            write_atomic(path, data, 0o700)


def remove() -> None:
    paths.launcher().unlink(missing_ok=True)
    _relay().unlink(missing_ok=True)
    _bridge().unlink(missing_ok=True)
    with contextlib.suppress(OSError):
        paths.data_dir().rmdir()
