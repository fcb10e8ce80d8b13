"""Checks around an edit of JSON: that it has one clear place, and that it changed nothing else."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from sayso.fileedit.jsonc import Node, Tree
from sayso.fileedit.text import ContentError

# The keys that lead from the root to a value.
Keys = tuple[str, ...]


def require_unique_key(tree: Tree, parent: Node, key: str | None) -> None:
    # Parsers disagree about which of two equal keys counts.
    members = [child for child in parent.children if child.key == key]
    if len(members) > 1:
        raise ContentError.at(tree.text, members[1].head, f"{json.dumps(key)} appears twice")


def member_at(tree: Tree, keys: Keys) -> Node | None:
    """The value at `keys`, if there is one. Everything on the way to it must be an object."""
    parent = object_at(tree, keys[:-1])
    if parent is None:
        return None
    require_unique_key(tree, parent, keys[-1])
    return parent.get(keys[-1])


def object_at(tree: Tree, keys: Keys) -> Node | None:
    node = member_at(tree, keys) if keys else tree.root
    if node and not isinstance(node.value, dict):
        raise ContentError.at(tree.text, node.start, f"{describe_keys(keys)} must be an object")
    return node


def describe_keys(keys: Keys) -> str:
    return json.dumps(keys[-1]) if keys else "the top level"


def leads_to(keys: Keys, targets: Iterable[Keys]) -> bool:
    """Whether `keys` is one of the targets, or on the way to one."""
    return any(target[: len(keys)] == keys for target in targets)


def settings_outside(tree: Tree, edited: list[Keys]) -> list[tuple[Keys, str]]:
    """The text of every member that is neither one of `edited` nor an object on the way to one."""

    def walk(node: Node, address: Keys) -> Iterator[tuple[Keys, str]]:
        for member in node.children:
            keys = (*address, member.key or "")
            if not leads_to(keys, edited):
                yield keys, tree.text[member.head : member.end]
            elif keys not in edited:
                yield from walk(member, keys)

    if tree.root is None:
        return []
    return list(walk(tree.root, ()))


def canonical_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def same_json(one: Any, other: Any) -> bool:
    """Compare as JSON does: `==` would take `true` for 1."""
    return canonical_json(one) == canonical_json(other)
