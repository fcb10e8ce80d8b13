"""Lists that set-up remembers between runs: the agents it has announced and the files it has written."""

from sayso.core import jsonio
from sayso.fileedit.files import write_atomic
from sayso.storage import paths
from sayso.system.jsonl import read_object

VERSION = 1


def recall(name: str) -> list[str]:
    stored = (read_object(paths.state_dir() / "setup.json") or {}).get(name)
    return [item for item in stored if isinstance(item, str)] if isinstance(stored, list) else []


def add(name: str, items: list[str]) -> None:
    """Raises OSError."""
    path, known = paths.state_dir() / "setup.json", recall(name)
    if new := [item for item in items if item not in known]:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomic(path, jsonio.dumps({"version": VERSION, **(read_object(path) or {}), name: known + new}))
