"""Create the containers that our entries need, and later leave each one as it was found."""

from typing import Any, NamedTuple

from sayso.fileedit.claims import Claim
from sayso.fileedit.document import JsoncDocument
from sayso.fileedit.files import Change
from sayso.fileedit.jsonc import WHITESPACE
from sayso.fileedit.receipts import Notes
from sayso.fileedit.validation import Keys, leads_to

# For each container, the padding to restore if it is the user's, or _CREATED if we created it.
_Origins = dict[Keys, str | None]
_CREATED = None


class _Record(NamedTuple):
    """What a claim's notes say about the file before the claim's first edit."""

    created_file: bool
    origins: _Origins


class Scaffold:
    """The objects and lists around our entries: which are ours, and how the user's empty ones looked.

    The text alone cannot tell a user's `"Stop": []` from one that we emptied, so this goes into the receipt.
    """

    def __init__(self, document: JsoncDocument, claim: Claim, *, has_our_entries: bool) -> None:
        self._document = document
        self._claim = claim
        self._needed: list[Keys] = []

        # Once the user has taken entries of ours out, their notes describe a file that is no longer there.
        self.notes = claim.notes if has_our_entries else {}
        claim.other_claims = {
            name: notes for name, notes in claim.other_claims.items() if self._still_has_entries(notes)
        }

        record = _read_record(self.notes)
        self._origins = record.origins
        self._created_file = record.created_file or claim.before is None
        # Whichever claim is the last to go must leave the file as the first one found it.
        self._inherited_origins: _Origins = {}
        for other in map(_read_record, claim.other_claims.values()):
            self._inherited_origins.update(other.origins)
            if other.created_file:
                self._created_file = True

    def track_existing(self, keys: Keys) -> None:
        """Account for a container that already holds entries of ours. With no record, we created it."""
        # Except the root: deleting a user's file on a guess is worse than leaving `{}`.
        self._origins.setdefault((), self._inherited_origins.get((), ""))
        for depth in range(1, len(keys) + 1):
            self._origins.setdefault(keys[:depth], _CREATED)

    def ensure_container(self, keys: Keys, kind: type) -> None:
        """Make sure that there is a `list` or `dict` at `keys`, and an object at each step towards it."""
        for depth in range(len(keys) + 1):
            address = keys[:depth]
            node = self._document.find(address)
            if node is None:
                self._create(address, kind() if address == keys else {})
            elif node.children:
                self._origins.setdefault(address, self._inherited_origins.get(address, ""))
            else:
                self._origins.setdefault(address, self._document.padding(address))

    def prune(self, needed: list[Keys]) -> None:
        """Give up every container that does not lead to one of `needed`, innermost first."""
        self._needed = needed
        for address in sorted(self._origins, key=len, reverse=True):
            if not leads_to(address, needed):
                self._restore(address)

    def change(self, **extra_notes: Any) -> Change:
        """The outcome after `prune`. Notes are kept only if anything of ours is left."""
        notes = None
        if self._needed:
            notes = {
                "created_file": self._created_file,
                "containers": [[list(keys), padding] for keys, padding in self._origins.items()],
                "needed": [list(keys) for keys in self._needed],
                **extra_notes,
            }
        text = self._document.text
        if self._created_file and not text.strip(WHITESPACE):
            return self._claim.change(None, notes)
        return self._claim.change(text, notes)

    def _create(self, address: Keys, empty: object) -> None:
        self._origins[address] = _CREATED
        if address:
            self._document.append(address[:-1], empty, key=address[-1])
        else:
            self._document.add_root()

    def _restore(self, address: Keys) -> None:
        """If the container is empty now, put its padding back, or remove it if we created it."""
        padding = self._origins.pop(address)
        node = self._document.find(address)
        if node is None or node.value not in ([], {}):
            return
        if padding is not _CREATED:
            self._document.set_padding(address, padding)
        elif not self._document.holds_comment(address):
            self._document.remove(address)

    def _still_has_entries(self, notes: Notes) -> bool:
        """Whether anything is left at the places that another claim needed."""
        needed = notes.get("needed")
        if not isinstance(needed, list):
            return False
        return any(_is_keys(keys) and self._value_at(keys) for keys in needed)

    def _value_at(self, keys: list[str]) -> Any:
        # By values, not nodes: a document with a focus has no nodes inside its other members.
        root = self._document.tree.root
        value = root.value if root else None
        for key in keys:
            if not isinstance(value, dict):
                return None
            value = value.get(key)
        return value


def _read_record(notes: Notes) -> _Record:
    """Damaged notes read as empty ones."""
    match notes:
        case {"created_file": bool(created_file), "containers": list(rows)} if all(map(_is_origin, rows)):
            return _Record(created_file, origins={tuple(keys): padding for keys, padding in rows})
    return _Record(created_file=False, origins={})


def _is_keys(keys: object) -> bool:
    return isinstance(keys, list) and all(isinstance(key, str) for key in keys)


def _is_origin(row: object) -> bool:
    match row:
        case [keys, None]:
            return _is_keys(keys)
        case [keys, str(padding)]:
            return _is_keys(keys) and not padding.strip(WHITESPACE)
    return False
