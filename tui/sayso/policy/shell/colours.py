"""Which parts of a command to colour."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sayso.policy.shell.tree import Budget, TooComplex

if TYPE_CHECKING:
    from tree_sitter import Node

_NODES = {
    "string": "raw_string ansi_c_string string_content heredoc_content",
    "variable": "variable_name simple_expansion expansion",
    "comment": "comment",
    "keyword": "heredoc_start heredoc_end",
    "operator": "file_descriptor",
    "flag": "test_operator",
}
_LITERALS = {
    "string": '"',
    "keyword": "if then elif else fi for select in while until do done case esac function",
    "command": "export declare typeset readonly local unset",
    "operator": "| |& || && & ; ;; ! < > >> >| <& >& &> &>> << <<- <<< $( <( >( ( ) ` { } [ ] [[ ]]",
}
_KINDS = {
    (named, name): kind
    for named, table in ((True, _NODES), (False, _LITERALS))
    for kind, names in table.items()
    for name in names.split()
}


def highlight(command: str) -> list[tuple[int, int, str]]:
    """(start, end, kind) in character offsets, in order and never overlapping; none for a huge line."""
    try:
        root, source = Budget().parse(command)
    except TooComplex:
        return []
    spans = []
    byte = position = 0
    for node, kind in _coloured(root, source):
        if byte <= node.start_byte < node.end_byte:
            start = position + len(source[byte : node.start_byte].decode(errors="ignore"))
            position = start + len(source[node.start_byte : node.end_byte].decode(errors="ignore"))
            byte = node.end_byte
            spans.append((start, position, kind))
    return spans


def _coloured(root: Node, source: bytes) -> Iterator[tuple[Node, str]]:
    stack = [root]
    while stack:
        node = stack.pop()
        if kind := _KINDS.get((node.is_named, node.type)):
            yield node, kind
        elif node.type == "command_name" and node.child_count and node.children[0].type == "word":
            yield node, "command"
        elif node.type == "word" and source.startswith(b"-", node.start_byte):
            yield node, "flag"
        elif node.type == "heredoc_body" and not node.child_count:
            yield node, "string"
        else:
            stack.extend(reversed(node.children))
