"""List and edit the hooks in a file shaped `{"hooks": {EVENT: [{"matcher": ..., "hooks": [HANDLER]}]}}`.

A `Layout` describes a file that departs from that shape.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayso.fileedit import jsonc, validation
from sayso.fileedit.claims import Claim
from sayso.fileedit.defaults import Defaults
from sayso.fileedit.document import Document
from sayso.fileedit.files import Change, SettingsError
from sayso.fileedit.hook_groups import Group, IsOurs, Ours, canonical, handler_nodes, is_bare, reconcile
from sayso.fileedit.jsonc import ContentError, Node, Tree
from sayso.fileedit.scaffold import Scaffold
from sayso.fileedit.validation import Keys


@dataclass(frozen=True)
class Layout:
    # The key path of the object that maps events to lists. Plain settings may stand beside the events.
    root: Keys = ("hooks",)
    # Whether an event's list may hold handlers as well as groups.
    flat: bool = False
    # By key path, values that are set only when absent, and taken back with our last entry.
    defaults: Mapping[Keys, Any] = field(default_factory=dict)


USUAL = Layout()


@dataclass(frozen=True)
class Placed:
    """A handler, with the position of its group in the event and its own position in that group."""

    event: str
    group: int
    index: int
    matcher: str | None
    handler: dict[str, Any]


def handlers(path: Path, data: bytes | None, layout: Layout = USUAL) -> list[Placed]:
    """Every handler in `data`, whoever put it there. `path` is only for messages."""
    return _handlers(_load(path, data, layout).tree, layout)


def has_comments(data: bytes | None) -> bool:
    """Whether `data` has comments or trailing commas. False if it does not parse; `handlers` says why."""
    try:
        return not jsonc.parse(jsonc.decode(data or b"")).strict
    except ContentError:
        return False


def plan(
    path: Path, wanted: Mapping[str, Sequence[Group]], is_ours: IsOurs, store: Path, layout: Layout = USUAL
) -> Change:
    """The change after which our entries are exactly `wanted`, a list of groups per event. Writes nothing."""
    wanted = {name: groups for name, groups in wanted.items() if groups}
    ours = Ours(is_ours, layout.flat)
    claim = Claim(path, store, "hooks")
    document = _load(path, claim.before, layout, needed=list(wanted))
    original = document.tree
    occupied = [name for name, event in _events(original, layout).items() if ours.groups(event)]
    scaffold = Scaffold(document, claim, occupied=bool(occupied))
    their_hooks = sum(not is_ours(placed.handler) for placed in _handlers(original, layout))
    defaults = Defaults(document, layout.defaults, scaffold.notes.get("defaults"), their_hooks)

    try:
        for name in occupied:
            scaffold.adopt((*layout.root, name))
        if wanted:
            defaults.fill(scaffold)
        else:
            defaults.take_back()
        for name in dict.fromkeys([*wanted, *occupied]):
            scaffold.build((*layout.root, name))
            reconcile(document, (*layout.root, name), wanted.get(name, ()), ours)
        scaffold.dismantle([*((*layout.root, name) for name in wanted), *layout.defaults] if wanted else [])
        sound = _is_sound(original, document.tree, wanted, ours, layout, defaults.touched)
    except ContentError:
        sound = False
    if not sound:
        raise claim.unsound()
    return scaffold.change(defaults=defaults.rows())


def _load(path: Path, data: bytes | None, layout: Layout, needed: Sequence[str] = ()) -> Document:
    try:
        document = Document(jsonc.decode(data or b""))
        _check_shape(document.tree, layout, needed)
    except ContentError as error:
        raise SettingsError(path, str(error)) from None
    return document


def _check_shape(tree: Tree, layout: Layout, needed: Sequence[str] = ()) -> None:
    for keys in layout.defaults:
        validation.member_at(tree, keys)
    if (root := validation.object_at(tree, layout.root)) is None:
        return
    for member in root.children:
        validation.require_once(tree, root, member.key)
        is_setting = isinstance(member.value, bool | int | float | str) and member.key not in needed
        if not is_setting and not isinstance(member.value, list):
            cause = f"{json.dumps(member.key)} in {validation.name_of(layout.root)} must be a list"
            raise ContentError.at(tree.text, member.start, cause)
        for group in member.children:
            validation.require_once(tree, group, "hooks")


def _events(tree: Tree, layout: Layout) -> dict[str, Node]:
    root = validation.object_at(tree, layout.root)
    return {node.key or "": node for node in root.children if isinstance(node.value, list)} if root else {}


def _handlers(tree: Tree, layout: Layout) -> list[Placed]:
    placed = []
    for name, event in _events(tree, layout).items():
        for position, group in enumerate(event.children):
            nodes = [group] if layout.flat and is_bare(group.value) else handler_nodes(group)
            for index, handler in enumerate(nodes):
                if isinstance(handler.value, dict):
                    matcher = group.value.get("matcher")
                    matcher = matcher if isinstance(matcher, str) else None
                    placed.append(Placed(name, position, index, matcher, handler.value))
    return placed


def _is_sound(
    old: Tree,
    new: Tree,
    wanted: Mapping[str, Sequence[Group]],
    ours: Ours,
    layout: Layout,
    touched: list[Keys],
) -> bool:
    """Judge the text that we produced by parsing it, without trusting how it was produced."""
    _check_shape(new, layout)
    installed = {
        name: sorted(map(canonical, groups.values()))
        for name, event in _events(new, layout).items()
        if (groups := ours.groups(event))
    }
    edited = [*touched, *((*layout.root, name) for tree in (old, new) for name in _events(tree, layout))]
    # The objects on the way to the events come and go with our entries.
    edited.append((*layout.root, ""))
    return (
        installed == {name: sorted(map(canonical, groups)) for name, groups in wanted.items()}
        and validation.settings_beside(old, edited) == validation.settings_beside(new, edited)
        and _users_hooks(old, ours, layout) == _users_hooks(new, ours, layout)
        and (new.strict or not old.strict)
    )


def _users_hooks(tree: Tree, ours: Ours, layout: Layout) -> str:
    """The user's hooks and comments in their order, in a form to compare."""
    groups = []
    our_nodes: list[Node] = []
    for name, event in _events(tree, layout).items():
        for group in event.children:
            if ours.is_whole(group):
                our_nodes.append(group)
                continue
            nodes, indexes = handler_nodes(group), ours.indexes(group)
            our_nodes.extend(nodes[index] for index in indexes)
            theirs = [node.value for index, node in enumerate(nodes) if index not in indexes]
            groups.append((name, {**group.value, "hooks": theirs} if indexes else group.value))
    comments = [
        tree.text[start:end]
        for start, end in tree.comments
        if not any(node.start < start < node.end for node in our_nodes)
    ]
    return json.dumps([groups, comments])
