"""A syntax tree as a flat list of words and operators.

tree-sitter is good at where quotes, substitutions and heredocs end, but its structure is often wrong
for valid lines: it hangs arguments on a redirection, joins the line after a long pipeline to that
pipeline, and gives up on `<<EOF 2>&1 | tail`. So only its leaves and the gaps between them are used.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tree_sitter import Node

_REDIRECTS = frozenset({"<", ">", ">>", ">|", "<&", ">&", "&>", "&>>", "<<", "<<-", "<<<"})
_OPERATORS = {
    **dict.fromkeys((";", "&", "&&", "||", ";;", ";&", ";;&", "`"), ";"),
    **dict.fromkeys(("|", "|&"), "|"),
    **dict.fromkeys(("(", "$(", "<(", ">("), "("),
    ")": ")",
}
_IGNORED = frozenset({"comment", "file_descriptor", "heredoc_end", ">&-", "<&-"})
_WHOLE = frozenset(
    {"string", "simple_expansion", "expansion", "command_substitution", "process_substitution"}
    | {"arithmetic_expansion", "brace_expression", "array", "heredoc_body"}
)


@dataclass
class Token:
    # `inert` runs nothing but its substitutions: a test, arithmetic, a case pattern.
    kind: Literal["word", "redirect", "operator", "inert"]
    text: str = ""
    pieces: list[Node] = field(default_factory=list)
    body: str | None = None  # The heredoc that this word opens.


def text_of(node: Node, source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def tokens(nodes: list[Node], source: bytes) -> list[Token]:
    found: list[Token] = []
    heredocs: list[Token] = []
    end = nodes[0].start_byte if nodes else 0
    for node, role in _leaves(nodes):
        # A word that starts with a backslash swallows the line break before it.
        start = node.end_byte - len(source[node.start_byte : node.end_byte].lstrip())
        gap = source[end:start].replace(b"\\\n", b"")
        end = node.end_byte
        last = found[-1] if found else Token("operator", ";")
        if b"\n" in gap and last.kind != "operator":
            found.append(last := Token("operator", ";"))
        if role == "inert":
            found.append(Token("inert", pieces=[node]))
        elif role in _OPERATORS:
            found.append(Token("operator", _OPERATORS[role]))
        elif role in _REDIRECTS:
            found.append(Token("redirect", role))
        elif role == "heredoc_body":
            opener = heredocs.pop(0) if heredocs else Token("word")
            opener.body = text_of(node, source)
        elif role == "heredoc_start":
            heredocs.append(Token("word", text_of(node, source), [node]))
            found.append(heredocs[-1])
        elif role in _IGNORED:
            continue
        elif last.kind == "word" and not gap:
            last.pieces.append(node)
        else:
            found.append(Token("word", pieces=[node]))
    return found


def _leaves(nodes: list[Node]) -> Iterator[tuple[Node, str]]:
    stack = [(node, node.type) for node in reversed(nodes)]
    while stack:
        node, role = stack.pop()
        if node.start_byte == node.end_byte:  # Made up by error recovery.
            continue
        children = node.children
        if role == "inert" or role in _WHOLE or not children:
            yield node, role
        elif role in ("test_command", "compound_statement") and _is_expression(node):
            yield node, "inert"
        else:
            roles = [child.type for child in children]
            if closer := {"case_item": ")", "c_style_for_statement": "))"}.get(role):
                head = roles.index(closer) if closer in roles else -1
                roles[: head + 1] = [*["inert"] * head, ";"] if head >= 0 else []
            elif role == "function_definition":
                roles[:-1] = ["inert" if name in ("function", "word") else name for name in roles[:-1]]
            stack.extend(reversed(list(zip(children, roles, strict=True))))


def _is_expression(node: Node) -> bool:
    # `[` is an ordinary command, in which `>` does redirect.
    return node.children[0].type in ("[[", "((")
