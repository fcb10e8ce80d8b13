"""Parse JSON with comments and trailing commas, keeping the offset of everything."""

import codecs
import json
import re
from dataclasses import dataclass, field
from typing import Any

WHITESPACE = " \t\r\n"
LINE_END = re.compile(r"\r\n|\n|\r")
# Far beyond real settings, and well inside the interpreter's recursion limit.
MAX_DEPTH = 100

_BLANK = re.compile(r"[ \t\r\n]*")
_COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\\r\n]|\\[^\r\n])*+"')
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_STRAYS = {
    "```": "a Markdown fence",
    "<<<<<<<": "a merge conflict",
    "NaN": "NaN",
    "Infinity": "Infinity",
    "-Infinity": "-Infinity",
}


class ContentError(Exception):
    """The content cannot be used. The message gives a place and never quotes a value, which may be a key."""

    @classmethod
    def at(cls, text: str, offset: int, cause: str) -> "ContentError":
        lines = LINE_END.split(text[:offset])
        return cls(f"line {len(lines)}, column {len(lines[-1]) + 1}: {cause}")


@dataclass(slots=True)
class Node:
    """A value, which spans `start` to `end`."""

    value: Any
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    key: str | None = None
    # Where the node begins as an item of its parent: at its key if it has one.
    head: int = 0
    # The offset of the comma that follows it.
    comma: int | None = None

    def get(self, key: str) -> "Node | None":
        """The member with that key. Of several the last counts, as in the agents' parsers."""
        return next((child for child in reversed(self.children) if child.key == key), None)


@dataclass(frozen=True)
class Tree:
    text: str
    # None if the text holds only whitespace and comments.
    root: Node | None
    comments: list[tuple[int, int]]
    # No comments and no trailing commas.
    strict: bool


def decode(data: bytes) -> str:
    """The text without its byte order mark."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise ContentError("is UTF-32; save it as UTF-8")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or data[:2].count(0) == 1:
        raise ContentError("is UTF-16; save it as UTF-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        valid = data[: error.start].decode()
        raise ContentError.at(valid, len(valid), "not valid UTF-8; save the file as UTF-8") from None


def parse(text: str, focus: str | None = None) -> Tree:
    """With a `focus`, other top-level members may come without children, which is far quicker."""
    return _Parser(text, focus).tree()


def _refuse_constant(name: str) -> None:
    raise ValueError(name)


_STRICT = json.JSONDecoder(parse_constant=_refuse_constant)


class _Parser:
    def __init__(self, text: str, focus: str | None) -> None:
        self.text = text
        self.focus = focus
        self.offset = 0
        self.comments: list[tuple[int, int]] = []
        self.trailing_comma = False

    def tree(self) -> Tree:
        root = self._value(0) if self._peek() else None
        if self._peek():
            raise self._expected("the end of the file")
        return Tree(self.text, root, self.comments, strict=not (self.comments or self.trailing_comma))

    def _peek(self) -> str:
        """Move to the next token and return its first character, or "" at the end."""
        while True:
            self._take(_BLANK)
            if not self.text.startswith(("//", "/*"), self.offset):
                return self.text[self.offset : self.offset + 1]
            comment = self._take(_COMMENT)
            if not comment:
                raise self._error("this comment is never closed")
            self.comments.append(comment.span())

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.offset)
        if match:
            self.offset = match.end()
        return match

    def _value(self, depth: int) -> Node:
        first = self._peek()
        if first in ("{", "["):
            return self._container(depth, is_object=first == "{")
        token = self._take(_STRING if first == '"' else _LITERAL)
        if not token:
            raise self._error("this string is never closed") if first == '"' else self._expected("a value")
        try:
            value = json.loads(token[0])
        except json.JSONDecodeError as error:
            cause = "invalid escape or control character in a string"
            raise ContentError.at(self.text, token.start() + error.pos, cause) from None
        except ValueError:
            raise ContentError.at(self.text, token.start(), "this number is too long") from None
        return Node(value, token.start(), token.end(), head=token.start())

    def _container(self, depth: int, is_object: bool) -> Node:
        if depth >= MAX_DEPTH:
            raise self._error(f"nested more than {MAX_DEPTH} levels deep")
        start, closer = self.offset, "}" if is_object else "]"
        self.offset += 1
        children: list[Node] = []
        while self._peek() != closer:
            child = self._member(depth + 1) if is_object else self._value(depth + 1)
            children.append(child)
            following = self._peek()
            if following == ",":
                child.comma = self.offset
                self.offset += 1
            elif following != closer:
                raise self._expected(f"',' or '{closer}'")
        self.offset += 1
        if children and children[-1].comma is not None:
            self.trailing_comma = True
        value = {c.key: c.value for c in children} if is_object else [c.value for c in children]
        return Node(value, start, self.offset, children, head=start)

    def _member(self, depth: int) -> Node:
        if self._peek() != '"':
            raise self._expected("a key in double quotes")
        key = self._value(depth)
        if self._peek() != ":":
            raise self._expected("':'")
        self.offset += 1
        is_aside = depth == 1 and self.focus not in (None, key.value)
        node = (is_aside and self._skim()) or self._value(depth)
        node.key, node.head = key.value, key.start
        return node

    def _skim(self) -> Node | None:
        """The next value, if it is plain JSON."""
        self._peek()
        start = self.offset
        try:
            value, self.offset = _STRICT.raw_decode(self.text, start)
        except (ValueError, RecursionError):
            return None
        return Node(value, start, self.offset)

    def _expected(self, what: str) -> ContentError:
        found = self.text[self.offset : self.offset + 1]
        if not found:
            return self._error(f"expected {what}, but the file ends")
        for stray, name in _STRAYS.items():
            if self.text.startswith(stray, self.offset):
                return self._error(f"found {name}, which JSON does not allow")
        if not (found.isascii() and found.isprintable()):
            # A no-break space or a curly quote looks right in an editor.
            return self._error(f"expected {what}, found the character U+{ord(found):04X}")
        return self._error(f"expected {what}")

    def _error(self, cause: str) -> ContentError:
        return ContentError.at(self.text, self.offset, cause)
