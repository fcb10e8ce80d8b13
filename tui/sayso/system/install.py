"""Living on after Sayso's own files were moved, replaced or removed, since much of it is imported late."""

import contextlib
import fcntl
import functools
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder

import sayso

CHANGED = "Sayso was upgraded, moved or removed while it ran. Restart it"
_MAX_PATH_BYTES = 1024


def _identity(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


# An installer replaces every file of the package, so one stands for all.
_AT_START = _identity(sayso.__file__)


def has_changed() -> bool:
    return _identity(sayso.__file__) != _AT_START or not os.path.exists(sys.executable)


def _path_of(descriptor: int) -> str:
    if sys.platform == "darwin":
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(_MAX_PATH_BYTES)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


class _MovedModules:
    """An import hook that looks for a module where its folder has gone. The folders are held open."""

    def __init__(self) -> None:
        self._descriptors: dict[str, int] = {}
        for folder in filter(os.path.isabs, sys.path):
            with contextlib.suppress(OSError):
                self._descriptors[folder] = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)

    def follow(self, path: str) -> str:
        for folder, descriptor in self._descriptors.items():
            if f"{path}/".startswith(f"{folder}/") and not os.path.exists(folder):
                with contextlib.suppress(OSError):
                    return _path_of(descriptor) + path.removeprefix(folder)
        return path

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        folders = list(sys.path if path is None else path)
        followed = [self.follow(folder) for folder in folders]
        return None if followed == folders else PathFinder.find_spec(name, followed)


class _ReplacedScreens:
    """An import hook that only refuses. A screen of another release could fail anywhere among these."""

    def __init__(self, moved: _MovedModules) -> None:
        self._moved = moved

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name.startswith("sayso.ui.") and _identity(self._moved.follow(sayso.__file__)) != _AT_START:
            raise ImportError(CHANGED, name=name)


@functools.cache
def guard_late_imports() -> None:
    """For a process that runs for long."""
    moved = _MovedModules()
    sys.meta_path.insert(0, _ReplacedScreens(moved))
    sys.meta_path.append(moved)
