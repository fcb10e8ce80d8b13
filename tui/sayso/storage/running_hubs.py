"""Finding the hubs that run for this HOME on this machine, whatever XDG variables they were started with.

A hub with the default folders is found by its socket. Any other leaves a note in the default state folder.
"""

import contextlib
import json
import os
import shlex
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sayso.storage import paths
from sayso.storage.paths import CONFIG_HOME, DATA_HOME, STATE_HOME

VERSION = 1


class RunningHub(NamedTuple):
    """A hub that accepts connections."""

    socket: Path
    folders: dict[str, str]  # the value that each XDG variable has for it

    @property
    def launcher(self) -> Path:
        return paths.launcher(self.folders)


def accepts(path: str | Path) -> bool:
    """Whether a hub of this user's listens there, on this machine."""
    if not paths.is_own_folder(Path(path).parent):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path))
        except BlockingIOError:  # its queue is full
            return True
        except OSError:
            return False
    return True


def own_socket() -> Path | None:
    """Where the hub of this process's own folders listens. None if it is not running."""
    return next(filter(accepts, paths.sockets()), None)


def find() -> list[RunningHub]:
    by_state = {folders[STATE_HOME]: folders for folders in (paths.xdg_folders({}), *_noted_folders())}
    return [
        RunningHub(path, folders)
        for folders in by_state.values()
        for path in paths.sockets(folders)
        if accepts(path)
    ]


def with_other_folders() -> RunningHub | None:
    """The hub that this process misses, or that does not read this process's settings."""
    folders = paths.xdg_folders()
    if folders == paths.xdg_folders({}) and not _notes_folder().exists():
        return None
    hubs = find()
    if path := own_socket():
        hubs = [hub for hub in hubs if hub.socket == path and _differences(hub)]
    return hubs[0] if hubs else None


def describe(hub: RunningHub) -> str:
    """Why this process and that hub are apart, and the cure."""
    assignments = " ".join(f"{name}={shlex.quote(hub.folders[name])}" for name in _differences(hub))
    return (
        f"The Sayso that is running, on {paths.tilde(hub.socket)}, has other folders than this shell. "
        f"To use it, set {assignments}"
    )


def adopt_folders() -> bool:
    """Take the running hub's folders, in a process whose messages nobody reads. Returns whether it did."""
    hub = with_other_folders()
    if hub:
        os.environ.update(hub.folders)
    return hub is not None


def _differences(hub: RunningHub) -> list[str]:
    # The data folder is left out, since each launcher leads to the running hub.
    own = paths.xdg_folders()
    return [name for name in (CONFIG_HOME, STATE_HOME) if not _is_same(own[name], hub.folders[name])]


def _is_same(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


# Notes


@contextlib.contextmanager
def announced() -> Iterator[None]:
    """Lets other shells find the hub that runs inside this."""
    _remove_note()  # of a hub that was killed
    write_note()
    try:
        yield
    finally:
        _remove_note()


def write_note() -> None:
    """Does nothing if it is there, or is not needed. Without it, the hub is only harder to find."""
    folders = paths.xdg_folders()
    if folders == paths.xdg_folders({}) or _note().exists():
        return
    with contextlib.suppress(OSError):
        _notes_folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _notes_folder().mkdir(mode=0o700, exist_ok=True)
        if paths.is_own_folder(_notes_folder()):
            _note().write_text(json.dumps({"version": VERSION, **folders}))


def _remove_note() -> None:
    if paths.is_own_folder(_notes_folder()):
        with contextlib.suppress(OSError):
            _note().unlink()
            _notes_folder().rmdir()
            _notes_folder().parent.rmdir()


def _noted_folders() -> Iterator[dict[str, str]]:
    if not paths.is_own_folder(_notes_folder()):
        return
    for note in sorted(_notes_folder().glob("*.json")):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            noted = json.loads(note.read_bytes())
            yield paths.xdg_folders({name: noted[name] for name in (CONFIG_HOME, DATA_HOME, STATE_HOME)})


def _notes_folder() -> Path:
    # Not under /tmp, where a sandboxed agent could leave one that names other rules.
    return paths.state_dir({}) / "hubs"


def _note() -> Path:
    return _notes_folder() / f"{paths.checksum(paths.state_dir())}.json"
