"""Create the containers that our entries need, and later leave each one as it was found."""

from typing import Any

from sayso.fileedit.claims import Claim, Notes
from sayso.fileedit.document import Document
from sayso.fileedit.files import Change
from sayso.fileedit.jsonc import WHITESPACE
from sayso.fileedit.validation import Keys

# The padding to restore in a container of the user's, or None for one that we created.
Origins = dict[Keys, str | None]


class Scaffold:
    """Which containers are ours, and how the user's empty ones looked.

    The text alone cannot tell a user's `"Stop": []` from one that we emptied, so this goes into the receipt.
    """

    def __init__(self, document: Document, claim: Claim, *, occupied: bool) -> None:
        self._document = document
        self._claim = claim
        self._needed: list[Keys] = []
        # Once the user has taken entries of ours out, their notes describe a file that is no longer there.
        self.notes = claim.notes if occupied else {}
        claim.others = {name: notes for name, notes in claim.others.items() if self._still_stands(notes)}
        self._created_file, self._origins = _read(self.notes)
        self._created_file |= claim.before is None
        # Whichever claim is the last to go must leave the file as the first one found it.
        self._inherited: Origins = {}
        for created_file, origins in map(_read, claim.others.values()):
            self._created_file |= created_file
            self._inherited |= origins

    def _still_stands(self, notes: Notes) -> bool:
        def holds_something(keys: list[str]) -> bool:
            value: Any = self._document.tree.root.value if self._document.tree.root else None
            for key in keys:
                value = value.get(key) if isinstance(value, dict) else None
            return bool(value)

        needed = notes.get("needed")
        return isinstance(needed, list) and any(_is_keys(keys) and holds_something(keys) for keys in needed)

    def adopt(self, keys: Keys) -> None:
        """Account for a container that already holds entries of ours. With no record, we made it."""
        # Except the root: deleting a user's file on a guess is worse than leaving `{}`.
        self._origins.setdefault((), self._inherited.get((), ""))
        for depth in range(1, len(keys) + 1):
            self._origins.setdefault(keys[:depth], None)

    def build(self, keys: Keys, kind: type = list) -> None:
        """Make sure that there is a container of that kind at `keys`, inside objects."""
        document = self._document
        for depth in range(len(keys) + 1):
            address = keys[:depth]
            node = document.find(address)
            if node:
                found = self._inherited.get(address, "") if node.children else document.padding(address)
                self._origins.setdefault(address, found)
                continue
            self._origins[address] = None
            if address:
                document.append(address[:-1], kind() if address == keys else {}, key=address[-1])
            else:
                document.add_root()

    def dismantle(self, needed: list[Keys]) -> None:
        """Give up every container that does not lead to one of `needed`, innermost first."""
        document, self._needed = self._document, needed
        for address in sorted(self._origins, key=len, reverse=True):
            if any(keys[: len(address)] == address for keys in needed):
                continue
            padding = self._origins.pop(address)
            node = document.find(address)
            if node is None or node.value not in ([], {}):
                continue
            if padding is not None:
                document.set_padding(address, padding)
            elif document.is_vacant(address):
                document.remove(address)

    def change(self, **more: Any) -> Change:
        """The outcome after `dismantle`. `more` goes into the notes, if anything of ours is left."""
        text = self._document.text
        notes = {
            "created_file": self._created_file,
            "containers": [[list(keys), padding] for keys, padding in self._origins.items()],
            "needed": [list(keys) for keys in self._needed],
        }
        is_spare = self._created_file and not text.strip(WHITESPACE)
        return self._claim.change(None if is_spare else text, notes | more if self._needed else None)


def _read(notes: Notes) -> tuple[bool, Origins]:
    match notes:
        case {"created_file": bool(created_file), "containers": list(rows)} if all(map(_is_row, rows)):
            return created_file, {tuple(keys): padding for keys, padding in rows}
    return False, {}


def _is_keys(keys: object) -> bool:
    return isinstance(keys, list) and all(isinstance(key, str) for key in keys)


def _is_row(row: object) -> bool:
    match row:
        case [keys, str() | None as padding]:
            return _is_keys(keys) and not (padding or "").strip(WHITESPACE)
    return False
