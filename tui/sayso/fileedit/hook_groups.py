"""Bring our groups in one event's list up to date, moving as little as possible.

Some agents tie a hook's trust to its position, so new groups go last and existing ones are edited in place.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sayso.fileedit.document import Address, JsoncDocument
from sayso.fileedit.jsonc import Node
from sayso.fileedit.validation import same_json

Group = dict[str, Any]
IsOurs = Callable[[dict[str, Any]], bool]


def handler_nodes(group: Node) -> list[Node]:
    """The items of a group's "hooks". A group of any other shape belongs to the user and has none."""
    handlers = group.get("hooks")
    if handlers and isinstance(handlers.value, list):
        return handlers.children
    return []


def is_bare_handler(item: Any) -> bool:
    """Whether an item of an event's list is a handler, where those may stand outside a group."""
    return isinstance(item, dict) and "hooks" not in item


@dataclass(frozen=True)
class Ownership:
    """Tells our part of an event's list from the user's. A bare handler counts as a group of its own."""

    is_ours: IsOurs
    allows_bare_handlers: bool

    def our_indexes(self, group: Node) -> list[int]:
        """Where our handlers are among the group's."""
        return [
            index
            for index, handler in enumerate(handler_nodes(group))
            if isinstance(handler.value, dict) and self.is_ours(handler.value)
        ]

    def is_all_ours(self, group: Node) -> bool:
        if self.allows_bare_handlers and is_bare_handler(group.value):
            return self.is_ours(group.value)
        handler_count = len(handler_nodes(group))
        return handler_count > 0 and len(self.our_indexes(group)) == handler_count

    def our_groups(self, event: Node) -> dict[int, Group]:
        """By position, each group that holds a handler of ours, with the user's handlers left out."""
        groups = {}
        for position, group in enumerate(event.children):
            if self.is_all_ours(group):
                groups[position] = group.value
            elif indexes := self.our_indexes(group):
                our_handlers = [group.value["hooks"][index] for index in indexes]
                groups[position] = {**group.value, "hooks": our_handlers}
        return groups


def update_event(
    document: JsoncDocument, address: Address, wanted: Sequence[Group], ownership: Ownership
) -> None:
    """Edit the event's list at `address` so that our groups in it are exactly `wanted`."""
    event = document.node(address)
    unpaired = ownership.our_groups(event)
    all_ours = {position for position in unpaired if ownership.is_all_ours(event.children[position])}
    missing = list(wanted)

    def take_pairs(fits: Callable[[int, Group], bool]) -> list[tuple[int, Group]]:
        """Pair each missing group with the first unpaired position that fits it. Both are then taken."""
        pairs = []
        for group in list(missing):
            position = next((position for position in unpaired if fits(position, group)), None)
            if position is not None:
                del unpaired[position]
                missing.remove(group)
                pairs.append((position, group))
        return pairs

    def is_up_to_date(position: int, group: Group) -> bool:
        return same_json(unpaired[position], group)

    def differs_only_in_handlers(position: int, group: Group) -> bool:
        return _same_options(unpaired[position], group)

    def can_be_replaced(position: int, _group: Group) -> bool:
        return position in all_ours

    # The closest fits are paired first, so that a group that is right is never given up for a stale one.
    take_pairs(is_up_to_date)
    for position, group in take_pairs(differs_only_in_handlers):
        _set_our_handlers(document, (*address, position), group["hooks"], ownership)
    for position, group in take_pairs(can_be_replaced):
        document.replace((*address, position), group)
    for group in missing:
        document.append(address, group)
    for position in reversed(unpaired):
        if position in all_ours:
            document.remove((*address, position))
        else:
            _set_our_handlers(document, (*address, position), [], ownership)


def _same_options(one: Group, other: Group) -> bool:
    """Whether two groups agree on the matcher, and whatever else applies to all their handlers."""
    if is_bare_handler(one) or is_bare_handler(other):
        return False
    return same_json({**one, "hooks": None}, {**other, "hooks": None})


def _set_our_handlers(
    document: JsoncDocument, group: Address, wanted: Sequence[Any], ownership: Ownership
) -> None:
    indexes = ownership.our_indexes(document.node(group))
    handlers = (*group, "hooks")
    for index, handler in zip(indexes, wanted, strict=False):
        if not same_json(document.node((*handlers, index)).value, handler):
            document.replace((*handlers, index), handler)
    for handler in wanted[len(indexes) :]:
        document.append(handlers, handler)
    for index in reversed(indexes[len(wanted) :]):
        document.remove((*handlers, index))
