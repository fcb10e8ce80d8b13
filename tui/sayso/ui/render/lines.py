"""Styled lines and their wrapping. All text passes `visible` here, on its way to a row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from sayso.core.text import visible

Part = tuple[str, Style]
PLAIN = Style()
# A longer line is wrapped piece by piece, so that no single step takes long.
_PIECE_LENGTH = 4096
# With combining marks a cell holds several characters. No more than this many are looked at.
_MAX_CHARACTERS_PER_CELL = 4


@dataclass(frozen=True, slots=True)
class Line:
    """A line of any length, before wrapping. Its text is not yet safe to show."""

    parts: Sequence[Part] = ()
    gutter: Part = ("", PLAIN)  # before the first row; later rows are indented as far
    fill: Style = PLAIN  # the background of the whole row
    option: int | None = None  # what a click on it picks
    current: bool = False  # it is under the cursor, and is kept in view


@dataclass(frozen=True, slots=True)
class Row:
    """One row of the screen, after wrapping."""

    parts: Sequence[Part]
    fill: Style = PLAIN
    option: int | None = None
    current: bool = False

    def segments(self, base: Style) -> list[Segment]:
        return [Segment(text, base + self.fill + style) for text, style in self.parts if text]


BLANK = Line()


def split(text: str) -> Iterator[str]:
    """Like `text.split("\\n")`, without doing all the work at once."""
    start = 0
    while (end := text.find("\n", start)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def paragraph(text: str, style: Style = PLAIN, gutter: Part = ("", PLAIN)) -> Iterator[Line]:
    for line in split(text):
        yield Line([(line, style)], gutter)
        gutter = (" " * cell_len(gutter[0]), PLAIN)


def _safe(text: str) -> str:
    return visible(text).replace("\n", " ⏎ ")


def _end_of_fit(text: str, start: int, width: int) -> int:
    """The end of as much of the text as fits."""
    if text[start : start + width + 1].isascii():
        return min(len(text), start + width)
    low = start
    high = min(len(text), start + _MAX_CHARACTERS_PER_CELL * width)
    while low < high:
        middle = (low + high + 1) // 2
        if cell_len(text[start:middle]) <= width:
            low = middle
        else:
            high = middle - 1
    return low


def _slice(parts: Sequence[Part], start: int, end: int) -> Iterator[Part]:
    offset = 0
    for text, style in parts:
        if offset < end and offset + len(text) > start:
            yield text[max(0, start - offset) : end - offset], style
        offset += len(text)


def wrap(line: Line, width: int) -> Iterator[Row]:
    """Rows that together hold every character of the line, broken at spaces where one is near."""
    gutter = (_safe(line.gutter[0]), line.gutter[1])
    indent = cell_len(gutter[0])
    room = max(2, width - indent)
    length = sum(len(text) for text, _ in line.parts)
    for offset in range(0, max(1, length), _PIECE_LENGTH):
        parts = [(_safe(text), style) for text, style in _slice(line.parts, offset, offset + _PIECE_LENGTH)]
        text = "".join(text for text, _ in parts)
        start = 0
        while True:
            end = _end_of_row(text, start, room)
            yield Row([gutter, *_slice(parts, start, end)], line.fill, line.option, line.current)
            gutter = (" " * indent, PLAIN)
            start = end
            if start >= len(text):
                break


def _end_of_row(text: str, start: int, width: int) -> int:
    """After a space in the row's second half, if there is one."""
    end = max(start + 1, _end_of_fit(text, start, width))
    if end >= len(text):
        return end
    space = text.rfind(" ", (start + end) // 2, end)
    return space + 1 if space >= 0 else end


def width_of(parts: Iterable[Part]) -> int:
    return sum(cell_len(text) for text, _ in parts)


def fit(parts: Sequence[Part], width: int) -> list[Part]:
    """One row of exactly this width: padded, or cut with an ellipsis."""
    max_length = _MAX_CHARACTERS_PER_CELL * max(0, width) + 1
    safe = [(_safe(text[:max_length]), style) for text, style in parts]
    if width_of(safe) > width:
        whole = "".join(text for text, _ in safe)
        # Losing only trailing spaces is no cut.
        loses_text = cell_len(whole.rstrip(" ")) > width or any(len(text) > max_length for text, _ in parts)
        if loses_text and width > 0:
            safe = list(_slice(safe, 0, _end_of_fit(whole, 0, width - 1)))
            last_style = safe[-1][1] if safe else PLAIN
            safe.append(("…", last_style))
        else:
            safe = list(_slice(safe, 0, _end_of_fit(whole, 0, max(0, width))))
    return [*safe, (" " * (width - width_of(safe)), PLAIN)]


def spread(left: Sequence[Part], right: Sequence[Part], width: int) -> list[Part]:
    """One row with a part at each edge. The left gives way."""
    right = [(_safe(text), style) for text, style in right]
    return [*fit(left, width - width_of(right) - 1), (" ", PLAIN), *right]
