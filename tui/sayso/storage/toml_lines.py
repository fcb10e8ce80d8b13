"""Finding the line of a key in TOML. tomllib gives no positions, so text that it has accepted is scanned."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

KeyPath = tuple[str, ...]

_BASIC_STRING = r'"(?:\\.|[^"\\])*"'
_LITERAL_STRING = r"'[^']*'"
_MULTILINE_STRING = r'"""(?:\\.|[^\\])*?"{3,5}' + r"|'''.*?'{3,5}"
_COMMENT = r"#[^\n]*"
# Strings and comments are matched only so that the brackets and line ends inside them are skipped.
_TOKEN = rf"(?s){_MULTILINE_STRING}|{_BASIC_STRING}|{_LITERAL_STRING}|{_COMMENT}|[\[\]{{}}\n]"
_KEY_PART = rf"[\w-]+|{_BASIC_STRING}|{_LITERAL_STRING}"
_STATEMENT_START = rf"\s*(?P<brackets>\[*)(?P<key>(?:[ \t.]*(?:{_KEY_PART}))+)"


class TomlStatement(NamedTuple):
    """A table header or a `key = value`, with its full key and the lines that it takes, counted from 0."""

    key: KeyPath
    is_header: bool
    lines: range


def statements(text: str) -> Iterator[TomlStatement]:
    table: KeyPath = ()
    for source, lines in _logical_lines(text):
        start = re.match(_STATEMENT_START, source)
        if start is None:  # a blank line or a comment
            continue
        key = tuple(_unquote(part) for part in re.findall(_KEY_PART, start["key"]))
        if start["brackets"]:
            table = key
            yield TomlStatement(table, is_header=True, lines=lines)
        else:
            yield TomlStatement(table + key, is_header=False, lines=lines)


def find_line(among: Iterable[TomlStatement], key: KeyPath) -> int | None:
    """The first line that sets the key, or else that of the nearest table around it. Counted from 1."""
    candidates = list(among)
    for length in range(len(key), 0, -1):
        for statement in candidates:
            if statement.key[:length] == key[:length]:
                return statement.lines.start + 1
    return None


def _logical_lines(text: str) -> Iterator[tuple[str, range]]:
    """Split at the line ends that lie outside every string, array and inline table."""
    text += "\n"
    start = 0
    first_line = 0
    depth = 0
    for token in re.finditer(_TOKEN, text):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        elif token[0] == "\n" and depth == 0:
            source = text[start : token.end()]
            lines = range(first_line, first_line + source.count("\n"))
            yield source, lines
            start = token.end()
            first_line = lines.stop


def _unquote(key_part: str) -> str:
    if key_part.startswith(('"', "'")):
        return str(tomllib.loads(f"key = {key_part}")["key"])
    return key_part
