"""Own one member of a JSON file: add it and take it out, or replace its value and restore the exact text."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.fileedit import jsonc
from sayso.fileedit.claims import Claim
from sayso.fileedit.document import JsoncDocument
from sayso.fileedit.files import Change, SettingsError
from sayso.fileedit.jsonc import Tree
from sayso.fileedit.scaffold import Scaffold
from sayso.fileedit.text import ContentError, decode
from sayso.fileedit.validation import Keys, member_at, same_json, settings_outside


class Member:
    """A top-level member of a file as it is now, and one edit at or below it. It writes nothing.

    Key paths start below that member. Every method raises SettingsError.
    """

    def __init__(self, path: Path, store: Path, name: str) -> None:
        self._name = name
        self._claim = Claim(path, store, name)
        with self._reading():
            self._document = JsoncDocument(decode(self._claim.before or b""), focus=name)
        self._original = self._document.tree

    @property
    def is_strict(self) -> bool:
        """Whether the file has no comments and no trailing commas."""
        return self._original.strict

    def get(self, keys: Keys = ()) -> Any:
        with self._reading():
            node = member_at(self._original, (self._name, *keys))
        return node.value if node else None

    def unchanged(self) -> Change:
        return self._claim.unchanged()

    def put(self, keys: Keys, value: Any, *, is_ours: bool) -> Change:
        """`is_ours` says that what is there now came from an earlier `put`, and so need not be kept."""
        if same_json(self.get(keys), value):
            return self.unchanged()
        address = (self._name, *keys)
        parent = address[:-1]
        scaffold = Scaffold(self._document, self._claim, has_our_entries=is_ours)
        replaced_text = scaffold.notes.get("replaced")
        with self._editing(address):
            if is_ours:
                scaffold.track_existing(parent)
            scaffold.ensure_container(parent, dict)
            node = self._document.find(address)
            if node is None:
                self._document.append(parent, value, key=address[-1])
            else:
                if not is_ours:
                    replaced_text = self._document.text[node.start : node.end]
                self._document.replace(address, value)
            scaffold.prune(needed=[address])
        return scaffold.change(replaced=replaced_text)

    def restore(self, keys: Keys, original: Any = None) -> Change:
        """Undo `put`. `original` is the value that `put` replaced, for a caller that knows it.

        It wins over the receipt, which may be lost, or older than an edit of the user's.
        """
        address = (self._name, *keys)
        scaffold = Scaffold(self._document, self._claim, has_our_entries=True)
        replaced_text = _text_to_restore(scaffold.notes.get("replaced"), original)
        with self._editing(address):
            scaffold.track_existing(address[:-1])
            if replaced_text is not None:
                self._document.replace_text(address, replaced_text)
            elif original is not None:
                self._document.replace(address, original)
            else:
                self._document.remove(address)
            scaffold.prune(needed=[])
        return scaffold.change()

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ContentError as error:
            raise SettingsError(self._claim.path, str(error)) from None

    @contextlib.contextmanager
    def _editing(self, address: Keys) -> Iterator[None]:
        """Refuse the edits made in the block if they break the text, or change it outside `address`."""
        try:
            yield
        except ContentError:
            raise self._claim.unsafe_edit_error() from None
        if _content_outside(self._original, address) != _content_outside(self._document.tree, address):
            raise self._claim.unsafe_edit_error()


def _text_to_restore(recorded: object, original: Any) -> str | None:
    """The text from the receipt, unless it is damaged or disagrees with the caller's `original`."""
    if not isinstance(recorded, str):
        return None
    try:
        node = jsonc.parse(recorded).root
    except ContentError:
        return None
    if node is None:
        return None
    if original is not None and node.value != original:
        return None
    return recorded


def _content_outside(tree: Tree, address: Keys) -> object:
    """The settings and comments that an edit at `address` must leave alone."""
    node = member_at(tree, address)
    comments = tree.comments_outside([node] if node else [])
    return settings_outside(tree, [address]), comments
