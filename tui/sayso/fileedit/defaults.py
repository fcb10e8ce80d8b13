"""Settings that a file needs before its hooks count, such as a format version or a master switch."""

from collections.abc import Mapping
from typing import Any

from sayso.fileedit.document import JsoncDocument
from sayso.fileedit.scaffold import Scaffold
from sayso.fileedit.validation import Keys, same_json


class DefaultSettings:
    """Adds those that are absent. Later it removes only those, unless the user has come to rely on them."""

    def __init__(
        self, document: JsoncDocument, values: Mapping[Keys, Any], *, notes: object, user_hook_count: int
    ) -> None:
        """`notes` is what `to_notes` returned at the last edit, or anything else in a damaged receipt."""
        self._document = document
        self._values = values
        self._user_hook_count = user_hook_count
        # For each setting that we added, how many hooks the user had at the time.
        self._added = _read_notes(notes, values)
        self.edited: list[Keys] = []

    def to_notes(self) -> list[Any]:
        return [[list(keys), hook_count] for keys, hook_count in self._added.items()]

    def add_missing(self, scaffold: Scaffold) -> None:
        for keys, value in self._values.items():
            if self._document.find(keys) is None:
                scaffold.ensure_container(keys[:-1], dict)
                self._document.append(keys[:-1], value, key=keys[-1])
                self._added[keys] = self._user_hook_count
                self.edited.append(keys)

    def remove_added(self) -> None:
        for keys in self._added:
            if self._can_remove(keys):
                self._document.remove(keys)
                self.edited.append(keys)

    def _can_remove(self, keys: Keys) -> bool:
        node = self._document.find(keys)
        if node is None or not same_json(node.value, self._values[keys]):
            return False
        # A hook that the user added since would stop working without the setting.
        if self._user_hook_count > self._added[keys]:
            return False
        return not self._document.holds_comment(keys)


def _read_notes(notes: object, values: Mapping[Keys, Any]) -> dict[Keys, int]:
    added: dict[Keys, int] = {}
    if not isinstance(notes, list):
        return added
    for row in notes:
        match row:
            case [list(keys), int(hook_count)] if keys in map(list, values):
                added[tuple(keys)] = hook_count
    return added
