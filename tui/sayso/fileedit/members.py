"""Own one member of a JSON file: add it and take it out, or replace its value and restore the exact text."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.fileedit import jsonc, validation
from sayso.fileedit.claims import Claim
from sayso.fileedit.document import Document
from sayso.fileedit.files import Change, SettingsError
from sayso.fileedit.hook_groups import canonical
from sayso.fileedit.jsonc import ContentError, Tree
from sayso.fileedit.scaffold import Scaffold
from sayso.fileedit.validation import Keys


class Member:
    """A top-level member of a file as it is now, and one edit at or below it. It writes nothing.

    Key paths start below that member. Every method raises SettingsError.
    """

    def __init__(self, path: Path, store: Path, name: str) -> None:
        self._name = name
        self._claim = Claim(path, store, name)
        with self._reading():
            self._document = Document(jsonc.decode(self._claim.before or b""), focus=name)
        self._original = self._document.tree

    @property
    def is_strict(self) -> bool:
        return self._original.strict

    def get(self, keys: Keys = ()) -> Any:
        with self._reading():
            node = validation.member_at(self._original, (self._name, *keys))
        return node.value if node else None

    def unchanged(self) -> Change:
        return Change(self._claim.path, self._claim.before, self._claim.before)

    def put(self, keys: Keys, value: Any, *, is_ours: bool) -> Change:
        """`is_ours` says that what is there now came from an earlier `put`, and so need not be kept."""
        if canonical(self.get(keys)) == canonical(value):
            return self.unchanged()
        address, document = (self._name, *keys), self._document
        scaffold = Scaffold(document, self._claim, occupied=is_ours)
        replaced = scaffold.notes.get("replaced")
        with self._editing(address):
            if is_ours:
                scaffold.adopt(address[:-1])
            scaffold.build(address[:-1], dict)
            if node := document.find(address):
                replaced = replaced if is_ours else document.text[node.start : node.end]
                document.replace(address, value)
            else:
                document.append(address[:-1], value, key=address[-1])
            scaffold.dismantle([address])
        return scaffold.change(replaced=replaced)

    def give_back(self, keys: Keys, original: Any = None) -> Change:
        """Undo `put`. `original` is the replaced value, for a caller that can tell it from its own.

        That outranks the receipt, which may be lost, or older than an edit of the user's.
        """
        address, document = (self._name, *keys), self._document
        scaffold = Scaffold(document, self._claim, occupied=True)
        replaced = _recorded(scaffold.notes.get("replaced"))
        with self._editing(address):
            scaffold.adopt(address[:-1])
            if replaced and replaced.root and (original is None or replaced.root.value == original):
                document.replace_text(address, replaced.text)
            elif original is not None:
                document.replace(address, original)
            else:
                document.remove(address)
            scaffold.dismantle([])
        return scaffold.change()

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ContentError as error:
            raise SettingsError(self._claim.path, str(error)) from None

    @contextlib.contextmanager
    def _editing(self, address: Keys) -> Iterator[None]:
        try:
            yield
        except ContentError:
            raise self._claim.unsound() from None
        if _outside(self._original, address) != _outside(self._document.tree, address):
            raise self._claim.unsound()


def _recorded(text: object) -> Tree | None:
    with contextlib.suppress(ContentError):
        return jsonc.parse(text) if isinstance(text, str) else None
    return None


def _outside(tree: Tree, address: Keys) -> object:
    """The settings and comments that an edit at `address` must leave alone."""
    node = validation.member_at(tree, address)
    comments = [
        tree.text[start:end] for start, end in tree.comments if not (node and node.start < start < node.end)
    ]
    return validation.settings_beside(tree, [address]), comments
