"""One file can hold several things of ours, each with its own notes in the file's one receipt."""

import codecs
from pathlib import Path
from typing import Any

from sayso.fileedit.files import Change, SettingsError, check_writable, read
from sayso.fileedit.receipts import load_receipt

Notes = dict[str, Any]


class Claim:
    """The file as it is now, for one thing of ours in it."""

    def __init__(self, path: Path, store: Path, name: str) -> None:
        self.path = path
        self.before = read(path)
        self._name = name
        recorded = load_receipt(store, path).notes
        self.others: dict[str, Notes] = {
            key: each for key, each in recorded.items() if isinstance(each, dict)
        }
        self.notes = self.others.pop(name, {})

    def change(self, text: str | None, notes: Notes | None) -> Change:
        """With no text the file goes. With no notes the claim is given up."""
        bom = codecs.BOM_UTF8 if self.before and self.before.startswith(codecs.BOM_UTF8) else b""
        after = None if text is None else bom + text.encode()
        if after != self.before:
            check_writable(self.path)
        return Change(self.path, self.before, after, self.others | ({self._name: notes} if notes else {}))

    def unsound(self) -> SettingsError:
        return SettingsError(
            self.path, "left alone, because the edit would not have changed just Sayso's entries"
        )
