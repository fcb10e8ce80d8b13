"""Flatten a syntax tree into a list of words and operators.

tree-sitter is good at where quotes, substitutions and heredocs end, but its structure is often wrong
for valid lines: it hangs arguments on a redirection, joins the line after a long pipeline to that
pipeline, and gives up on `<<EOF 2>&1 | tail`. So only its leaves and the gaps between them are used.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from sayso.policy.shell.parser import node_text

if TYPE_CHECKING:
    from tree_sitter import Node

_REDIRECTS = frozenset({"<", ">", ">>", ">|", "<&", ">&", "&>", "&>>", "<<", "<<-", "<<<"})
# Each operator is reduced to what it does: end a command, pipe it, or open or close a subshell.
_OPERATORS = {
    **dict.fromkeys((";", "&", "&&", "||", ";;", ";&", ";;&", "`"), ";"),
    **dict.fromkeys(("|", "|&"), "|"),
    **dict.fromkeys(("(", "$(", "<(", ">("), "("),
    ")": ")",
}
_IGNORED = frozenset({"comment", "file_descriptor", "heredoc_end", ">&-", "<&-"})
# Nodes that count as leaves, although they have children.
_KEPT_WHOLE = frozenset(
    {"string", "simple_expansion", "expansion", "command_substitution", "process_substitution"}
    | {"arithmetic_expansion", "brace_expression", "array", "heredoc_body"}
)
# Nodes that begin with a header which is not a command, and the token that ends that header.
_HEADER_ENDS = {"case_item": ")", "c_style_for_statement": "))"}


@dataclass
class Token:
    """A word, a redirection, an operator, or an inert part of a line.

    An inert part runs nothing but its substitutions: a test, arithmetic, a case pattern.
    """

    kind: Literal["word", "redirect", "operator", "inert"]
    text: str = ""
    nodes: list[Node] = field(default_factory=list)  # The adjacent leaves that make it up.
    heredoc: str | None = None  # The body of the heredoc that this word opens.


def tokenize(nodes: list[Node], source: bytes) -> list[Token]:
    tokens: list[Token] = []
    open_heredocs: list[Token] = []
    previous_end = nodes[0].start_byte if nodes else 0
    for node, role in _leaves(nodes):
        gap = _gap_before(node, previous_end, source)
        previous_end = node.end_byte
        if b"\n" in gap and tokens and tokens[-1].kind != "operator":
            tokens.append(Token("operator", ";"))

        if role == "inert":
            tokens.append(Token("inert", nodes=[node]))
        elif role in _OPERATORS:
            tokens.append(Token("operator", _OPERATORS[role]))
        elif role in _REDIRECTS:
            tokens.append(Token("redirect", role))
        elif role == "heredoc_start":
            delimiter = Token("word", node_text(node, source), [node])
            open_heredocs.append(delimiter)
            tokens.append(delimiter)
        elif role == "heredoc_body":
            if open_heredocs:
                delimiter = open_heredocs.pop(0)
                delimiter.heredoc = node_text(node, source)
        elif role in _IGNORED:
            continue
        elif not gap and tokens and tokens[-1].kind == "word":
            tokens[-1].nodes.append(node)
        else:
            tokens.append(Token("word", nodes=[node]))
    return tokens


def _gap_before(node: Node, previous_end: int, source: bytes) -> bytes:
    """What stands between the previous leaf and this one, without line continuations."""
    # The node of a word that starts with a backslash includes the line break before it.
    text = source[node.start_byte : node.end_byte].lstrip()
    start = node.end_byte - len(text)
    return source[previous_end:start].replace(b"\\\n", b"")


def _leaves(nodes: list[Node]) -> Iterator[tuple[Node, str]]:
    """Each leaf in order, with its role: its node type, unless `_child_roles` gives it another."""
    stack = [(node, node.type) for node in reversed(nodes)]
    while stack:
        node, role = stack.pop()
        if node.start_byte == node.end_byte:  # Made up by error recovery.
            continue
        children = node.children
        if role == "inert" or role in _KEPT_WHOLE or not children:
            yield node, role
        elif role in ("test_command", "compound_statement") and _is_expression(node):
            yield node, "inert"
        else:
            pairs = list(zip(children, _child_roles(role, children), strict=True))
            stack.extend(reversed(pairs))


def _child_roles(parent_role: str, children: list[Node]) -> list[str]:
    """The children's node types, but "inert" for those that only look like a command."""
    roles = [child.type for child in children]
    header_end = _HEADER_ENDS.get(parent_role)
    if header_end and header_end in roles:
        header_length = roles.index(header_end)
        roles[:header_length] = ["inert"] * header_length
        roles[header_length] = ";"
    elif parent_role == "function_definition":
        # The last child is the body.
        for index, role in enumerate(roles[:-1]):
            if role in ("function", "word"):
                roles[index] = "inert"
    return roles


def _is_expression(node: Node) -> bool:
    # `[` is an ordinary command, in which `>` does redirect.
    return node.children[0].type in ("[[", "((")
