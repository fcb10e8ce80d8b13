"""Refuse JSON that parses but has no clear place for an edit."""

import json

from sayso.fileedit.jsonc import ContentError, Node, Tree

Keys = tuple[str, ...]


def require_once(tree: Tree, parent: Node, key: str | None) -> None:
    # Parsers disagree about which of two equal keys counts.
    members = [child for child in parent.children if child.key == key]
    if len(members) > 1:
        raise ContentError.at(tree.text, members[1].head, f"{json.dumps(key)} appears twice")


def member_at(tree: Tree, keys: Keys) -> Node | None:
    """The value at `keys`, if there is one. Everything on the way to it must be an object."""
    parent = object_at(tree, keys[:-1])
    if parent is None:
        return None
    require_once(tree, parent, keys[-1])
    return parent.get(keys[-1])


def object_at(tree: Tree, keys: Keys) -> Node | None:
    node = member_at(tree, keys) if keys else tree.root
    if node and not isinstance(node.value, dict):
        raise ContentError.at(tree.text, node.start, f"{name_of(keys)} must be an object")
    return node


def name_of(keys: Keys) -> str:
    return json.dumps(keys[-1]) if keys else "the top level"


def settings_beside(tree: Tree, edited: list[Keys]) -> list[tuple[Keys, str]]:
    """The text of every member that is neither one of `edited` nor an object on the way to one."""

    def walk(node: Node, address: Keys) -> list[tuple[Keys, str]]:
        found = []
        for member in node.children:
            keys = (*address, member.key or "")
            if not any(other[: len(keys)] == keys for other in edited):
                found.append((keys, tree.text[member.head : member.end]))
            elif keys not in edited:
                found += walk(member, keys)
        return found

    return walk(tree.root, ()) if tree.root else []
