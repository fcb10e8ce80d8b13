"""The lines of a unified diff, and finding them again after the diff has changed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sayso.ui.render.lines import split

ADDED = "+"
REMOVED = "-"
UNCHANGED = " "

_HEADER = re.compile(r"@@ -(\d{1,12})(?:,\d{1,12})? \+(\d{1,12})(?:,\d{1,12})? @@ ?(.*)")
# A longer line is kept in pieces, so that only the piece on screen has to be wrapped.
_PIECE_LENGTH = 4000


class DiffLine(NamedTuple):
    """One line of a file. Its text is the agent's own, not yet safe to show."""

    sign: str
    old: int  # its number before the change, or 0
    new: int  # its number after the change, or 0
    text: str
    heading: str | None = None  # on the first line of a hunk: git's name for the place, which may be empty
    is_continued: bool = False  # a later piece of a very long line
    lacks_newline: bool = False

    @property
    def number(self) -> int:
        return self.new or self.old


def parse(diff: str) -> list[DiffLine]:
    lines: list[DiffLine] = []
    old = 0
    new = 0
    heading = None
    for row in split(diff.removesuffix("\n")):
        sign = row[:1]
        if sign == "@" and (header := _HEADER.match(row)):
            old = int(header[1])
            new = int(header[2])
            heading = header[3]
        elif sign == "\\" and lines:
            lines[-1] = lines[-1]._replace(lacks_newline=True)
        elif sign in (ADDED, REMOVED, UNCHANGED):
            if sign == ADDED:
                numbers = (0, new)
            elif sign == REMOVED:
                numbers = (old, 0)
            else:
                numbers = (old, new)
            lines.append(DiffLine(sign, *numbers, row[1 : 1 + _PIECE_LENGTH], heading))
            for start in range(1 + _PIECE_LENGTH, len(row), _PIECE_LENGTH):
                lines.append(DiffLine(sign, *numbers, row[start : start + _PIECE_LENGTH], is_continued=True))
            heading = None
            if sign != ADDED:
                old += 1
            if sign != REMOVED:
                new += 1
    return lines


class Excerpt(NamedTuple):
    """Some lines in a row, with the text of the lines around them."""

    lines: tuple[DiffLine, ...] = ()
    neighbours: tuple[str, str] = ("", "")


def excerpt(lines: Sequence[DiffLine], span: range) -> Excerpt:
    return Excerpt(tuple(lines[span.start : span.stop]), _neighbours(lines, span))


def _neighbours(lines: Sequence[DiffLine], span: range) -> tuple[str, str]:
    before = lines[span.start - 1].text if span.start > 0 else ""
    after = lines[span.stop].text if span.stop < len(lines) else ""
    return before, after


def find(wanted: Excerpt, lines: Sequence[DiffLine]) -> range | None:
    """Where the excerpt is now. None if it is gone, or if only lines that look like it are left."""
    if not wanted.lines:
        return None
    first = wanted.lines[0]

    def distance(span: range) -> int:
        return abs(lines[span.start].number - first.number)

    def known_neighbours(span: range) -> int:
        pairs = zip(wanted.neighbours, _neighbours(lines, span), strict=True)
        return sum(1 for then, now in pairs if then and then == now)

    starts = [index for index, line in enumerate(lines) if line.text == first.text]
    spans = [range(start, start + len(wanted.lines)) for start in starts]
    spans.sort(key=lambda span: (-known_neighbours(span), distance(span)))
    is_distinctive = len(starts) == 1 and any(character.isalnum() for character in first.text)
    for span in spans:
        is_plausible = is_distinctive or known_neighbours(span) > 0 or distance(span) == 0
        if is_plausible and _reads_the_same(wanted.lines, lines, span):
            return span
    return None


def _reads_the_same(wanted: Sequence[DiffLine], lines: Sequence[DiffLine], span: range) -> bool:
    if span.stop > len(lines):
        return False
    # A line that is added in one extent may be unchanged in the other.
    return all(
        then.text == lines[index].text and (then.sign == REMOVED) == (lines[index].sign == REMOVED)
        for then, index in zip(wanted, span, strict=True)
    )
