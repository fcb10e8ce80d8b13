"""Lists that set-up remembers between runs: the agents it has announced and the files it has written."""

from pathlib import Path

from sayso.core import jsonio
from sayso.fileedit.atomic import write_atomic
from sayso.storage import paths
from sayso.system.jsonl import read_object

VERSION = 1


def read(list_name: str) -> list[str]:
    stored = read_object(_file()) or {}
    items = stored.get(list_name)
    if not isinstance(items, list):
        return []
    return [item for item in items if isinstance(item, str)]


def add(list_name: str, items: list[str]) -> None:
    """Raises OSError."""
    known = read(list_name)
    new = [item for item in items if item not in known]
    if not new:
        return
    stored = read_object(_file()) or {}
    _file().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_atomic(_file(), jsonio.dumps({"version": VERSION, **stored, list_name: known + new}))


def _file() -> Path:
    return paths.state_dir() / "setup.json"
