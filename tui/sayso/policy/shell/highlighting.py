"""Which parts of a command to colour."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sayso.policy.shell.parser import BoundedParser, TooComplex

if TYPE_CHECKING:
    from tree_sitter import Node


def _kind_by_node_type(table: dict[str, str]) -> dict[str, str]:
    return {node_type: kind for kind, node_types in table.items() for node_type in node_types.split()}


# tree-sitter gives a named node the type of its grammar rule, and an anonymous node its own text as type.
_NAMED_KINDS = _kind_by_node_type(
    {
        "string": "raw_string ansi_c_string string_content heredoc_content",
        "variable": "variable_name simple_expansion expansion",
        "comment": "comment",
        "keyword": "heredoc_start heredoc_end",
        "operator": "file_descriptor",
        "flag": "test_operator",
    }
)
_ANONYMOUS_KINDS = _kind_by_node_type(
    {
        "string": '"',
        "keyword": "if then elif else fi for select in while until do done case esac function",
        "command": "export declare typeset readonly local unset",
        "operator": "| |& || && & ; ;; ! < > >> >| <& >& &> &>> << <<- <<< $( <( >( ( ) ` { } [ ] [[ ]]",
    }
)


def highlight(command: str) -> list[tuple[int, int, str]]:
    """(start, end, kind) in character offsets, in order and never overlapping; none for a huge line."""
    try:
        root, source = BoundedParser().parse(command)
    except TooComplex:
        return []
    spans = []
    # Where the last span ended, in characters and in tree-sitter's bytes.
    end = 0
    end_byte = 0
    for node, kind in _coloured_nodes(root, source):
        if node.start_byte < end_byte or node.start_byte >= node.end_byte:
            continue
        start = end + _count_characters(source[end_byte : node.start_byte])
        end = start + _count_characters(source[node.start_byte : node.end_byte])
        end_byte = node.end_byte
        spans.append((start, end, kind))
    return spans


def _count_characters(data: bytes) -> int:
    return len(data.decode(errors="ignore"))


def _coloured_nodes(root: Node, source: bytes) -> Iterator[tuple[Node, str]]:
    stack = [root]
    while stack:
        node = stack.pop()
        if kind := _kind_of(node, source):
            yield node, kind
        else:
            stack.extend(reversed(node.children))


def _kind_of(node: Node, source: bytes) -> str | None:
    """None if the node has no colour as a whole."""
    if node.type == "command_name" and node.child_count and node.children[0].type == "word":
        return "command"
    if node.type == "word" and source.startswith(b"-", node.start_byte):
        return "flag"
    if node.type == "heredoc_body" and not node.child_count:
        return "string"
    kinds = _NAMED_KINDS if node.is_named else _ANONYMOUS_KINDS
    return kinds.get(node.type)
