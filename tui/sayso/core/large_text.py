"""Splitting and joining by the million, in short steps. One long call into C would hold up every thread."""

from collections.abc import Iterable
from itertools import islice

_CHARACTERS_AT_ONCE = 65_536
_STRINGS_AT_ONCE = 10_000


def split_lines(text: str, ending: str = "") -> list[str]:
    """Like `text.split("\\n")`, with `ending` after each line but the last."""
    lines: list[str] = []
    start = 0
    while True:
        end = text.find("\n", start + _CHARACTERS_AT_ONCE) + 1 or len(text)
        *ended, last = text[start:end].split("\n")
        # Equal lines share one string, since freeing millions is a single step too.
        shared = {line: line + ending for line in set(ended)}
        lines += map(shared.__getitem__, ended)
        if end == len(text):
            lines.append(last)
            return lines
        start = end


def join(strings: Iterable[str], separator: str = "") -> str:
    remaining = iter(strings)
    batches = []
    while batch := list(islice(remaining, _STRINGS_AT_ONCE)):
        batches.append(separator.join(batch))
    return separator.join(batches)
