"""The value of a word: quotes removed, known variables filled in, substitutions handed to the caller."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.policy.shell.tokens import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# Stands before each part of a word whose value is only known at run time. No real word holds a NUL.
UNKNOWN = "\0"

_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-?=][^}]*)?\}")
_SUBSTITUTION = re.compile(r"\\.|`((?:\\.|[^`\\])*)`|\$\(", re.DOTALL)
_PARENTHESIS = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*+"|[()]|\bcase \S+ in\b|\besac\b""", re.DOTALL)
_C_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


def shown(word: str) -> str:
    return word.replace(UNKNOWN, "")


@dataclass(frozen=True)
class Reader:
    source: bytes
    variable: Callable[[str], str | None]
    run_nodes: Callable[[list[Node]], None]
    run_text: Callable[[str], None]

    def word(self, pieces: list[Node]) -> str:
        # The `$` of `$"text"` asks for a translation and is no part of the value.
        kept = [
            piece
            for piece, after in zip(pieces, [*pieces[1:], None], strict=True)
            if not (piece.type == "$" and after is not None and after.type == "string")
        ]
        value = "".join(map(self._piece, kept))
        if not re.match(r"(\w+=)?~", "".join(text_of(piece, self.source) for piece in pieces[:3])):
            return value
        before, _, after = value.partition("~")
        home = self.variable("HOME")
        if home is None:
            return f"{before}{UNKNOWN}~{after}"
        # `~name` is another user's home, most likely beside this one.
        return before + (home if after[:1] in ("", "/") else home.rpartition("/")[0] + "/") + after

    def search(self, node: Node) -> None:
        """Follow the substitutions under a node whose own value does not matter."""
        stack = [node]
        while stack:
            node = stack.pop()
            if node.type in (*_SUBSTITUTIONS, "expansion"):
                self._piece(node)
            else:
                stack.extend(reversed(node.children))

    def scan(self, text: str) -> None:
        """Follow the substitutions in an unquoted heredoc or a `${...}`, where tree-sitter misses some."""
        position = 0
        while match := _SUBSTITUTION.search(text, position):
            position = match.end()
            if match[1] is not None:
                self.run_text(re.sub(r"\\([$`\\])", r"\1", match[1]))
            elif match[0] == "$(" and not text.startswith("(", position):
                position = _closing(text, position)
                self.run_text(text[match.end() : position])

    def _piece(self, node: Node) -> str:
        text = text_of(node, self.source)
        match node.type:
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return _C_ESCAPE.sub(_c_character, text[2:-1])
            case "string":
                return self._string(node)
            case "simple_expansion" | "expansion":
                self.scan(text)
                name = _VARIABLE.fullmatch(text.lstrip())
                value = self.variable(name[1] or name[2]) if name else None
                return UNKNOWN + text if value is None else text[: text.find("$")] + value
            case "command_substitution" | "process_substitution":
                if text.endswith("`"):
                    self.scan(text)
                else:
                    self.run_nodes(node.children[1:-1])
                known = self.variable("PWD") if text in ("$(pwd)", "`pwd`") else None
                return known or UNKNOWN + text
            case "arithmetic_expansion" | "array":
                self.search(node)
                return UNKNOWN + text
        return re.sub(r"\\\n|\\(.)", r"\1", text.lstrip())

    def _string(self, node: Node) -> str:
        parts = []
        position = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                parts += [self._quoted(position, child.start_byte), self._piece(child)]
                position = child.end_byte
        return "".join([*parts, self._quoted(position, node.end_byte - 1)])

    def _quoted(self, start: int, end: int) -> str:
        return re.sub(r'\\\n|\\([$`"\\])', r"\1", self.source[start:end].decode(errors="replace"))


def _closing(text: str, position: int) -> int:
    opened = ["("]
    for match in _PARENTHESIS.finditer(text, position):
        if match[0].startswith(("(", "case")):
            opened.append(match[0][0])
        elif (opened[-1], match[0]) in (("(", ")"), ("c", "esac")):  # A case pattern's `)` closes nothing.
            opened.pop()
        if not opened:
            return match.start()
    return len(text)


def _c_character(match: re.Match[str]) -> str:
    if match[4] is not None:
        return {"n": "\n", "t": "\t", "r": "\r"}.get(match[4], match[4])
    return shown(chr(int(match[3], 8) if match[3] else int(match[1] or match[2], 16)))
