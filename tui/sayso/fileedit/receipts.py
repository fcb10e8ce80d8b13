"""What the store holds about each edited file: backups, and a receipt for undoing the edit."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayso.fileedit.atomic import real_path, write_atomic

_RECEIPT_VERSION = 1
_RECENT_BACKUPS = 5
_MAX_NAME_LENGTH = 50
_HASH_LENGTH = 12

# What the code that edits a format needs to remember in order to undo its edit. Any JSON object.
Notes = dict[str, Any]


@dataclass(frozen=True)
class Receipt:
    """What is needed to undo our edits of one file."""

    folders: list[str] = field(default_factory=list)  # The folders that were created for the file.
    notes: Notes = field(default_factory=dict)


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
    _make_private_folder(file.parent)
    content = {"version": _RECEIPT_VERSION, "folders": receipt.folders, "notes": receipt.notes}
    write_atomic(file, json.dumps(content).encode())


def created_folders(store: Path) -> set[str]:
    """The folders that were created for any file."""
    folders: set[str] = set()
    for file in (store / "receipts").glob("*.json"):
        folders.update(_read_receipt(file).folders)
    return folders


def back_up(store: Path, path: Path, data: bytes) -> None:
    """Keep the first copy, which predates every edit of ours, and the most recent ones."""
    folder = store / "backups"
    _make_private_folder(folder)
    name = _stored_name(path)
    backups = _backups_by_number(folder, name)
    latest = max(backups, default=0)
    if backups and backups[latest].read_bytes() == data:
        return
    new_number = latest + 1
    backups[new_number] = folder / f"{name}.{new_number:04}"
    write_atomic(backups[new_number], data)
    for number in sorted(backups)[1:-_RECENT_BACKUPS]:
        backups[number].unlink(missing_ok=True)


def save_snippet(store: Path, path: Path, text: str) -> Path:
    """Keep what the user is to paste into the file at `path`, and return where."""
    folder = store / "snippets"
    _make_private_folder(folder)
    file = folder / f"{_stored_name(path)}{path.suffix}"
    write_atomic(file, text.encode())
    return file


def _backups_by_number(folder: Path, name: str) -> dict[int, Path]:
    backups = {}
    for file in folder.iterdir():
        number = file.suffix.removeprefix(".")
        if file.stem == name and number.isdecimal():
            backups[int(number)] = file
    return backups


def _stored_name(path: Path) -> str:
    # Many agents call their file settings.json, and one file may be reached through several links.
    target = real_path(path)
    digest = hashlib.sha256(os.fsencode(target)).hexdigest()
    return f"{target.name[:_MAX_NAME_LENGTH]}-{digest[:_HASH_LENGTH]}"


def _receipt_file(store: Path, path: Path) -> Path:
    return store / "receipts" / f"{_stored_name(path)}.json"


def _read_receipt(file: Path) -> Receipt:
    try:
        content = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return Receipt()
    match content:
        case {"version": version, "folders": list(folders), "notes": dict(notes)}:
            if version == _RECEIPT_VERSION and all(isinstance(folder, str) for folder in folders):
                return Receipt(folders, notes)
    return Receipt()


def _make_private_folder(folder: Path) -> None:
    # Settings files often hold API keys.
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    folder.chmod(0o700)
