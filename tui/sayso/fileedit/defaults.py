"""Settings that a file needs before its hooks count, such as a format version or a master switch."""

from collections.abc import Mapping
from typing import Any

from sayso.fileedit.document import Document
from sayso.fileedit.hook_groups import canonical
from sayso.fileedit.scaffold import Scaffold
from sayso.fileedit.validation import Keys


class Defaults:
    """Sets those that are absent, and takes back only those, unless the user has come to rely on them."""

    def __init__(
        self, document: Document, values: Mapping[Keys, Any], rows: object, their_hooks: int
    ) -> None:
        self._document = document
        self._values = values
        self._their_hooks = their_hooks
        self.touched: list[Keys] = []
        # For each value that we set, how many hooks the user had at the time.
        self._set: dict[Keys, int] = {}
        for row in rows if isinstance(rows, list) else ():
            match row:
                case [list(recorded), int(count)]:
                    self._set |= {keys: count for keys in values if list(keys) == recorded}

    def rows(self) -> list[Any]:
        return [[list(keys), count] for keys, count in self._set.items()]

    def fill(self, scaffold: Scaffold) -> None:
        for keys, value in self._values.items():
            if self._document.find(keys) is None:
                scaffold.build(keys[:-1], dict)
                self._document.append(keys[:-1], value, key=keys[-1])
                self._set[keys] = self._their_hooks
                self.touched.append(keys)

    def take_back(self) -> None:
        for keys, count in self._set.items():
            node = self._document.find(keys)
            as_we_left_it = node is not None and canonical(node.value) == canonical(self._values[keys])
            # A hook that the user added since would stop working without the setting.
            if as_we_left_it and self._their_hooks <= count and not self._document.holds_comment(keys):
                self._document.remove(keys)
                self.touched.append(keys)
