"""Read a settings file, describe a change to it, and carry that change out."""

import difflib
import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from sayso.fileedit import receipts
from sayso.fileedit.atomic import real_path, write_atomic

__all__ = ["Change", "Edits", "SettingsError", "apply", "check_writable", "read", "write_atomic"]


class SettingsError(Exception):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


@dataclass(frozen=True)
class Change:
    """A file's content before and after, where None stands for no file."""

    path: Path
    before: bytes | None = field(repr=False)
    after: bytes | None = field(repr=False)
    # For the receipt. None leaves its notes alone; an empty dict says that nothing of ours is left.
    notes: dict[str, Any] | None = field(default=None, compare=False)

    @property
    def changed(self) -> bool:
        return self.before != self.after

    @property
    def effect(self) -> str:
        if not self.changed:
            return "unchanged"
        return "new file" if self.before is None else "removed" if self.after is None else "edited"

    def diff(self) -> str:
        return self._diff

    @cached_property
    def _diff(self) -> str:
        # A screen asks at each repaint, and a file can be megabytes long.
        old = os.devnull if self.before is None else str(self.path)
        new = os.devnull if self.after is None else str(self.path)
        lines = difflib.unified_diff(_lines(self.before), _lines(self.after), old, new)
        return "".join(line if line.endswith("\n") else f"{line}\n" for line in lines)


@dataclass(frozen=True)
class Edits:
    """Changes in the order of writing, and what the user should know before they are made."""

    changes: tuple[Change, ...]
    warnings: tuple[str, ...] = ()

    @property
    def changed(self) -> bool:
        return any(change.changed for change in self.changes)


def read(path: Path) -> bytes | None:
    """The file's content, or None if there is no file."""
    with _reporting(path, "cannot be read"):
        try:
            # Opening a device can have effects, so look first.
            _require_regular(path, path.stat().st_mode)
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        except (FileNotFoundError, NotADirectoryError):
            return None
        with open(descriptor, "rb") as file:
            _require_regular(path, os.fstat(descriptor).st_mode)
            return file.read()


def check_writable(path: Path) -> None:
    """Refuse what is marked read-only, even where a rename, or being root, would get past the mark."""
    with _reporting(path, "cannot be written"):
        target = real_path(path)
        if target.exists() and _is_read_only(target):
            raise SettingsError(path, "is read-only")
        folder = next(parent for parent in target.parents if parent.exists())
        if not folder.is_dir():
            raise SettingsError(path, f"{folder} is not a folder")
        if _is_read_only(folder):
            raise SettingsError(path, f"the folder {folder} is read-only")


def apply(change: Change, store: Path) -> None:
    """Back the file up under `store` and change it. On failure the file is as it was."""
    if not change.changed:
        return
    _require_unchanged(change)
    check_writable(change.path)
    if change.before is not None:
        with _reporting(change.path, f"cannot be backed up in {store}"):
            receipts.back_up(store, change.path, change.before)
    if change.after is None:
        _delete(change, store)
    else:
        _write(change, change.after, store)


def _write(change: Change, data: bytes, store: Path) -> None:
    path = change.path
    parents = real_path(path).parents
    missing = list(takewhile(lambda folder: not os.path.exists(folder), parents))
    old = receipts.load_receipt(store, path)
    folders = old.folders
    if change.before is None:
        # A folder made for another file counts too, so that it goes with whichever file is the last.
        created = receipts.created_folders(store) | set(map(str, missing))
        folders = [folder for folder in map(str, parents) if folder in created]
    notes = old.notes if change.notes is None else change.notes
    new = receipts.Receipt() if change.notes == {} else receipts.Receipt(folders, notes)

    # The receipt goes first: one without entries is ignored, while entries without one lose the exact undo.
    with _reporting(path, f"cannot be recorded in {store}"):
        receipts.save_receipt(store, path, new)
    try:
        with _reporting(path, "cannot be written"):
            for folder in reversed(missing):
                folder.mkdir(mode=0o700, exist_ok=True)
            _require_unchanged(change)
            write_atomic(path, data)
    except BaseException:
        _remove_if_empty(missing)
        with suppress(OSError):
            receipts.save_receipt(store, path, old)
        raise


def _delete(change: Change, store: Path) -> None:
    target = real_path(change.path)
    created = receipts.load_receipt(store, target).folders
    _require_unchanged(change)
    with _reporting(change.path, "cannot be removed"):
        target.unlink()
    _remove_if_empty(folder for folder in target.parents if str(folder) in created)
    with suppress(OSError):
        receipts.save_receipt(store, target, receipts.Receipt())


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _require_unchanged(change: Change) -> None:
    # Agents take no lock on their settings, so all we can do is look again just before each step.
    if read(change.path) != change.before:
        raise SettingsError(change.path, "changed since it was read; try again")


def _require_regular(path: Path, mode: int) -> None:
    if not stat.S_ISREG(mode):
        raise SettingsError(path, "is a folder" if stat.S_ISDIR(mode) else "is not a regular file")


def _is_read_only(path: Path) -> bool:
    return not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK)


def _lines(data: bytes | None) -> list[str]:
    return io.StringIO((data or b"").decode("utf-8-sig", "replace"), newline=None).readlines()


@contextmanager
def _reporting(path: Path, failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SettingsError(path, f"{failure}: {error.strerror or error}") from error
