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
_PIECE = 4096


@dataclass(frozen=True, slots=True)
class Line:
    parts: Sequence[Part] = ()
    gutter: Part = ("", PLAIN)  # before the first row; later rows are indented as far
    fill: Style = PLAIN  # the background of the whole row
    option: int | None = None  # what a click on it picks
    current: bool = False  # it is under the cursor, and is kept in view


@dataclass(frozen=True, slots=True)
class Row:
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


def _reach(text: str, start: int, width: int) -> int:
    """The end of as much of the text as fits."""
    if text[start : start + width + 1].isascii():
        return min(len(text), start + width)
    low, high = start, min(len(text), start + 4 * width)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if cell_len(text[start:middle]) <= width else (low, middle - 1)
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
    for piece in range(0, max(1, sum(len(text) for text, _ in line.parts)), _PIECE):
        parts = [(_safe(text), style) for text, style in _slice(line.parts, piece, piece + _PIECE)]
        text, start = "".join(text for text, _ in parts), 0
        while True:
            end = max(start + 1, _reach(text, start, room))
            if end < len(text) and (space := text.rfind(" ", start + (end - start) // 2, end)) >= 0:
                end = space + 1
            yield Row([gutter, *_slice(parts, start, end)], line.fill, line.option, line.current)
            gutter, start = (" " * indent, PLAIN), end
            if start >= len(text):
                break


def width_of(parts: Iterable[Part]) -> int:
    return sum(cell_len(text) for text, _ in parts)


def fit(parts: Sequence[Part], width: int) -> list[Part]:
    """One row of exactly this width: padded, or cut with an ellipsis."""
    safe = [(_safe(text[: 4 * max(0, width) + 1]), style) for text, style in parts]
    if width_of(safe) > width:
        whole = "".join(text for text, _ in safe)
        is_cut = width > 0 and cell_len(whole.rstrip(" ")) > width
        is_cut = is_cut or any(len(text) > 4 * width + 1 > 1 for text, _ in parts)
        safe = list(_slice(safe, 0, _reach(whole, 0, max(0, width - is_cut))))
        safe += [("…", safe[-1][1] if safe else PLAIN)] * is_cut
    return [*safe, (" " * (width - width_of(safe)), PLAIN)]


def spread(left: Sequence[Part], right: Sequence[Part], width: int) -> list[Part]:
    """One row with a part at each edge. The left gives way."""
    right = [(_safe(text), style) for text, style in right]
    return [*fit(left, width - width_of(right) - 1), (" ", PLAIN), *right]
