"""What the store holds about each edited file: backups, and a receipt for undoing the edit."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayso.fileedit.atomic import real_path, write_atomic

RECEIPT_VERSION = 1
RECENT_BACKUPS = 5


@dataclass(frozen=True)
class Receipt:
    """`folders` were created for the file. `notes` belong to the code that edits its format."""

    folders: list[str] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)


def load_receipt(store: Path, path: Path) -> Receipt:
    """A receipt that is missing, damaged or of another version reads as an empty one."""
    return _read_receipt(_receipt_file(store, path))


def save_receipt(store: Path, path: Path, receipt: Receipt) -> None:
    """Saving an empty receipt removes it."""
    file = _receipt_file(store, path)
    if receipt == Receipt():
        file.unlink(missing_ok=True)
        with suppress(OSError):
            file.parent.rmdir()
        return
    _make_private(file.parent)
    content = {"version": RECEIPT_VERSION, "folders": receipt.folders, "notes": receipt.notes}
    write_atomic(file, json.dumps(content).encode())


def created_folders(store: Path) -> set[str]:
    """The folders that were created for any file."""
    return {folder for file in (store / "receipts").glob("*.json") for folder in _read_receipt(file).folders}


def back_up(store: Path, path: Path, data: bytes) -> None:
    """Keep the first copy, which predates every edit of ours, and the most recent ones."""
    folder = store / "backups"
    _make_private(folder)
    name = _name(path)
    copies = {
        int(file.suffix[1:]): file
        for file in folder.iterdir()
        if file.stem == name and file.suffix[1:].isdecimal()
    }
    latest = max(copies, default=0)
    if latest in copies and copies[latest].read_bytes() == data:
        return
    copies[latest + 1] = folder / f"{name}.{latest + 1:04}"
    write_atomic(copies[latest + 1], data)
    for number in sorted(copies)[1:-RECENT_BACKUPS]:
        copies[number].unlink(missing_ok=True)


def _name(path: Path) -> str:
    # Many agents call their file settings.json, and one file may be reached through several links.
    target = real_path(path)
    return f"{target.name[:50]}-{hashlib.sha256(os.fsencode(target)).hexdigest()[:12]}"


def _receipt_file(store: Path, path: Path) -> Path:
    return store / "receipts" / f"{_name(path)}.json"


def _read_receipt(file: Path) -> Receipt:
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return Receipt()
    match content:
        case {"version": version, "folders": list(folders), "notes": dict(notes)}:
            if version == RECEIPT_VERSION and all(isinstance(folder, str) for folder in folders):
                return Receipt(folders, notes)
    return Receipt()


def _make_private(folder: Path) -> None:
    # Settings files often hold API keys.
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.chmod(0o700)
