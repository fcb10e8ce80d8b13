"""Lists that set-up remembers between runs: the agents it has announced, and their files and folders."""

from collections.abc import Callable
from pathlib import Path

from sayso.core import jsonio
from sayso.fileedit.atomic import write_atomic
from sayso.storage import paths, state_lock
from sayso.system.jsonl import read_object

VERSION = 1


def path() -> Path:
    return paths.state_dir() / "setup.json"


def read_all() -> dict[str, list[str]]:
    stored = read_object(path()) or {}
    return {
        name: [item for item in items if isinstance(item, str)]
        for name, items in stored.items()
        if isinstance(items, list)
    }


def read(list_name: str) -> list[str]:
    return read_all().get(list_name, [])


def add(list_name: str, items: list[str]) -> None:
    """Raises OSError."""
    update(list_name, lambda known: known + [item for item in items if item not in known])


def update(list_name: str, change: Callable[[list[str]], list[str]]) -> None:
    """Raises OSError."""
    known = read(list_name)
    if change(known) == known:
        return
    with state_lock.locked():
        stored = read_object(path()) or {}
        write_atomic(path(), jsonio.dumps({"version": VERSION, **stored, list_name: change(read(list_name))}))
