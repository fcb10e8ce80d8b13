"""Bring our groups in one event's list up to date, moving as little as possible.

Some agents tie a hook's trust to its position, so new groups go last and existing ones are edited in place.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sayso.fileedit.document import Address, Document
from sayso.fileedit.jsonc import Node

Group = dict[str, Any]
IsOurs = Callable[[dict[str, Any]], bool]


def handler_nodes(group: Node) -> list[Node]:
    """The items of a group's "hooks". A group of any other shape is the user's business and has none."""
    handlers = group.get("hooks")
    return handlers.children if handlers and isinstance(handlers.value, list) else []


def is_bare(item: Any) -> bool:
    """Whether an item of an event's list is a handler, where those may stand outside a group."""
    return isinstance(item, dict) and "hooks" not in item


@dataclass(frozen=True)
class Ours:
    """Tells our part of an event's list from the user's. A bare handler counts as a group of its own."""

    is_ours: IsOurs
    flat: bool

    def indexes(self, group: Node) -> list[int]:
        handlers = (node.value for node in handler_nodes(group))
        return [
            i for i, handler in enumerate(handlers) if isinstance(handler, dict) and self.is_ours(handler)
        ]

    def is_whole(self, group: Node) -> bool:
        if self.flat and is_bare(group.value):
            return self.is_ours(group.value)
        return 0 < len(self.indexes(group)) == len(handler_nodes(group))

    def groups(self, event: Node) -> dict[int, Group]:
        """By position, each group that holds a handler of ours, seen without the user's handlers."""
        found = {}
        for position, group in enumerate(event.children):
            if self.is_whole(group):
                found[position] = group.value
            elif indexes := self.indexes(group):
                found[position] = {**group.value, "hooks": [group.value["hooks"][i] for i in indexes]}
        return found


def canonical(value: Any) -> str:
    """For comparing as JSON does: `==` would take `true` for 1."""
    return json.dumps(value, sort_keys=True)


def reconcile(document: Document, address: Address, wanted: Sequence[Group], ours: Ours) -> None:
    event = document.node(address)
    present = ours.groups(event)
    whole = {position for position in present if ours.is_whole(event.children[position])}
    missing = list(wanted)

    def pair(fits: Callable[[int, Group], bool]) -> list[tuple[int, Group]]:
        pairs = []
        for group in list(missing):
            position = next((position for position in present if fits(position, group)), None)
            if position is not None:
                del present[position]
                missing.remove(group)
                pairs.append((position, group))
        return pairs

    # The closest fits are paired first, so that a group that is right is never given up for a stale one.
    pair(lambda position, group: canonical(present[position]) == canonical(group))
    for position, group in pair(lambda position, group: _same_options(present[position], group)):
        _set_handlers(document, (*address, position), group["hooks"], ours)
    for position, group in pair(lambda position, _: position in whole):
        document.replace((*address, position), group)
    for group in missing:
        document.append(address, group)
    for position in reversed(present):
        if position in whole:
            document.remove((*address, position))
        else:
            _set_handlers(document, (*address, position), [], ours)


def _same_options(one: Group, other: Group) -> bool:
    """Whether two groups agree on the matcher, and whatever else applies to all their handlers."""
    if is_bare(one) or is_bare(other):
        return False
    return canonical({**one, "hooks": None}) == canonical({**other, "hooks": None})


def _set_handlers(document: Document, group: Address, wanted: Sequence[Any], ours: Ours) -> None:
    indexes = ours.indexes(document.node(group))
    address = (*group, "hooks")
    for index, handler in zip(indexes, wanted, strict=False):
        if canonical(document.node((*address, index)).value) != canonical(handler):
            document.replace((*address, index), handler)
    for handler in wanted[len(indexes) :]:
        document.append(address, handler)
    for index in reversed(indexes[len(wanted) :]):
        document.remove((*address, index))
