"""tree-sitter on a budget. Some inputs make it quadratic, so work is counted as well as length."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_LENGTH = 100_000
_CHUNK = 256
_MAX_READS = 6000  # The heredoc scanner reads its line again at every `$`.
_MAX_TICKS = 150  # A tick is a hundred parser steps, or about ten short commands.
_ESCAPE = re.compile(rb"\\.")
# A `#` within a word, which a line continuation does not end.
_INNER_HASH = re.compile(rb"[^ \t\n;&|()<>`](?:\\\n)*#")
_AFTER_NAME = re.compile(rb"[\w\x80-\xff][%@?]")


class TooComplex(Exception):
    """The line is too long or too deep to analyse."""


class Budget:
    """The work left for one line, shared with all the scripts nested in it."""

    def __init__(self) -> None:
        self._reads = _MAX_READS
        self._ticks = _MAX_TICKS

    @property
    def spent(self) -> bool:
        return self._reads < 0 or self._ticks < 0

    def parse(self, text: str) -> tuple[Node, bytes]:
        """The root node and the bytes that its offsets refer to."""
        if len(text) > MAX_LENGTH:
            raise TooComplex
        # One `?` for each lone surrogate or NUL keeps the count of characters.
        source = text.encode(errors="replace").replace(b"\0", b"?")
        # tree-sitter skips an escaped blank, and takes some `#` within a word for a comment, which would
        # hide the rest of the line. It is given other bytes in their place; values come from `source`.
        given = bytearray(_ESCAPE.sub(lambda pair: pair[0] if pair[0][1:] not in b" \t" else b"\\_", source))
        while True:
            root = self._tree(bytes(given))
            if not (mistaken := [*_false_comments(root, given), *_false_expansions(root, given)]):
                return root, source
            for at in mistaken:
                given[at] = ord(".")

    def _tree(self, source: bytes) -> Node:
        from tree_sitter import Parser

        def read(offset: int, _point: object) -> bytes:
            self._reads -= 1
            return b"" if self.spent else source[offset : offset + _CHUNK]

        def tick(_offset: int = 0, _has_error: bool = False) -> bool:
            self._ticks -= 1
            return self.spent

        tick()
        try:
            tree = Parser(_bash()).parse(read, progress_callback=tick)
        except ValueError:  # How the binding reports a parse that `tick` stopped.
            raise TooComplex from None
        if self.spent:
            raise TooComplex
        return tree.root_node


def _false_comments(root: Node, source: bytearray) -> Iterator[int]:
    position = 0
    while found := _INNER_HASH.search(source, position):
        position = at = found.end() - 1
        node = root.descendant_for_byte_range(at, at + 1)
        if node is not None and not node.child_count:
            position = max(at, node.end_byte - 1)
            if node.type == "comment" and node.start_byte == at:
                yield at


def _false_expansions(root: Node, source: bytearray) -> Iterator[int]:
    """A command word like `a%b` is taken for the inside of `${a%b}`, which then runs up to any `}`."""
    position = 0
    while root.has_error and (found := _AFTER_NAME.search(source, position)):
        position = found.end()
        node = root.descendant_for_byte_range(found.start(), found.start() + 1)
        if node is not None and not node.child_count:
            position = max(position, node.end_byte)
            if node.type == "variable_name" and node.parent is not None and node.parent.is_error:
                yield found.end() - 1


@cache
def _bash() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
