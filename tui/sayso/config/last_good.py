"""The last good value of each setting. It is kept on disk, for a Sayso that starts with a broken config."""

import contextlib
from pathlib import Path
from typing import Any

from sayso.core import jsonio
from sayso.fileedit.atomic import write_atomic
from sayso.storage import paths
from sayso.system.jsonl import read_object

VERSION = 1


def file() -> Path:
    return paths.state_dir() / "last-good-config.json"


def load() -> dict[str, Any]:
    """The settings, nested as in the config. Empty if the file is damaged, or is about another config."""
    stored = read_object(file()) or {}
    is_usable = stored.get("version") == VERSION and stored.get("config") == _config_id()
    return dict(jsonio.table(stored, "settings")) if is_usable else {}


def store(settings: dict[str, Any]) -> None:
    if settings == load():
        return
    data = jsonio.dumps({"version": VERSION, "config": _config_id(), "settings": settings})
    try:
        file().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        # Not durable, because a request may be waiting for the config.
        write_atomic(file(), data, durable=False)
    except OSError:
        # Values that are out of date could allow more than the user now wants.
        with contextlib.suppress(OSError):
            file().unlink()


def _config_id() -> str:
    """Two config folders can share one state folder. A URI is ASCII, whatever the path holds."""
    return paths.config_file().absolute().as_uri()
