"""The last known quota windows, for after a restart and for when no hub runs."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from sayso.core import jsonio, typed_json
from sayso.fileedit.atomic import write_atomic
from sayso.protocol.quota import QuotaWindow
from sayso.storage import paths
from sayso.system.jsonl import read_object

VERSION = 1


def path() -> Path:
    return paths.state_dir() / "quota.json"


def load() -> list[QuotaWindow]:
    stored = read_object(path()) or {}
    with contextlib.suppress(ValueError):
        if stored.get("version") == VERSION:
            return [typed_json.build(QuotaWindow, row) for row in jsonio.tables(stored, "windows")]
    return []


def save(windows: Sequence[QuotaWindow]) -> None:
    """Raises OSError."""
    path().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_atomic(path(), jsonio.dumps({"version": VERSION, "windows": windows}))
