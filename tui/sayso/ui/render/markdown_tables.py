"""Markdown tables: in columns where each word fits its column, and otherwise as they were written."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style

from sayso.core.text import visible
from sayso.ui.render.lines import PLAIN, Line, Part, width_of, wrap
from sayso.ui.render.markdown_inline import CODE_SPAN, styled
from sayso.ui.render.palette import Palette

# Columns are measured for this much of a table at a time, so that no single step takes long.
_BATCH_LENGTH = 4000
_BATCH_ROWS = 60
_MAX_ROW_LENGTH = 600
_MAX_COLUMNS = 12
# A bar that is escaped or in code is passed over.
_BAR = re.compile(rf"\\.|{CODE_SPAN}|(?P<bar>\|)")
_HEADER_RULE = re.compile(r"[\s|:]*+-[\s|:-]*+")
_COLUMN_GAP = " │ "
_RULE_CROSSING = "─┼─"
_MIN_COLUMN_WIDTH = 2  # for one wide character

Cell = list[Part]


class _Column(NamedTuple):
    least: int  # its longest word, and the space after it
    most: int  # its longest cell


def is_row(line: str) -> bool:
    return len(line) <= _MAX_ROW_LENGTH and line.lstrip().startswith("|")


def render(lines: Iterator[str], width: int, palette: Palette) -> Iterator[Line]:
    batch = _next_batch(lines)
    # Without a rule under its first row it is no table, and its bars may be a pipeline's.
    is_table = len(batch) > 1 and _HEADER_RULE.fullmatch(batch[1]) is not None
    has_header = True
    widths: list[int] = []
    while batch:
        rows = _rows(batch, palette, has_header=has_header) if is_table else []
        widths = _column_widths(rows, width, widths)
        if widths:
            for index, cells in enumerate(rows):
                yield from _in_columns(cells, widths, palette)
                if has_header and index == 0:
                    rule = _RULE_CROSSING.join("─" * column for column in widths)
                    yield Line([(rule, palette.style("line"))])
        else:
            yield from (_as_written(line, palette) for line in batch)
        has_header = False
        batch = _next_batch(lines)


def _next_batch(lines: Iterator[str]) -> list[str]:
    batch = []
    length = 0
    for line in islice(lines, _BATCH_ROWS):
        batch.append(line)
        length += len(line)
        if length > _BATCH_LENGTH:
            break
    return batch


def _as_written(line: str, palette: Palette) -> Line:
    muted = palette.style("muted")
    indent, *cells = _split_at_bars(line)
    parts: list[Part] = []
    for cell in cells:
        parts += [("|", muted), *styled(cell, PLAIN, palette)]
    return Line(parts[1:], gutter=(f"{indent}|", muted))


def _split_at_bars(line: str) -> list[str]:
    pieces = []
    start = 0
    for found in _BAR.finditer(line):
        if found["bar"]:
            pieces.append(line[start : found.start()])
            start = found.end()
    return [*pieces, line[start:]]


def _rows(lines: Sequence[str], palette: Palette, *, has_header: bool) -> list[list[Cell]]:
    """The cells of each row, without the header's rule. Empty if there are too many columns."""
    if has_header:
        lines = [lines[0], *lines[2:]]
    rows = []
    for index, line in enumerate(lines):
        _indent, *texts = _split_at_bars(visible(line).rstrip(" "))
        if not texts[-1]:
            texts.pop()  # after the closing bar
        if len(texts) > _MAX_COLUMNS:
            return []
        style = Style(bold=True) if has_header and index == 0 else PLAIN
        rows.append([styled(text.strip(" "), style, palette) for text in texts])
    return rows


def _measure(cells: Sequence[Cell]) -> _Column:
    texts = ["".join(text for text, _ in cell) for cell in cells]
    longest_word = max(cell_len(word) for text in texts for word in text.split(" "))
    longest_cell = max(map(cell_len, texts))
    most = max(_MIN_COLUMN_WIDTH, longest_cell)
    return _Column(min(max(_MIN_COLUMN_WIDTH, longest_word + 1), most), most)


def _column_widths(rows: list[list[Cell]], width: int, earlier: list[int]) -> list[int]:
    """The earlier widths if they are wide enough. Empty if the longest words do not fit side by side."""
    columns = [_measure(cells) for cells in zip_longest(*rows, fillvalue=list[Part]())]
    if len(earlier) == len(columns):
        pairs = zip(columns, earlier, strict=True)
        if all(column.most <= earlier_width for column, earlier_width in pairs):
            return earlier
    widths = [column.least for column in columns]
    spare = width - sum(widths) - len(_COLUMN_GAP) * (len(columns) - 1)
    if spare < 0:
        return []
    for _ in range(spare):
        wrapping = [index for index, column in enumerate(columns) if widths[index] < column.most]
        if not wrapping:
            break
        widths[min(wrapping, key=widths.__getitem__)] += 1
    return widths


def _in_columns(cells: Sequence[Cell], widths: Sequence[int], palette: Palette) -> Iterator[Line]:
    gap = (_COLUMN_GAP, palette.style("line"))
    columns = [_cell_rows(cell, width) for cell, width in zip(cells, widths, strict=False)]
    for row in zip_longest(*columns, fillvalue=list[Part]()):
        parts: list[Part] = []
        for piece, width in zip(row, widths, strict=False):
            parts += [gap, *piece, (" " * (width - width_of(piece)), PLAIN)]
        yield Line(parts[1:])


def _cell_rows(cell: Cell, width: int) -> list[Sequence[Part]]:
    if width_of(cell) <= width:
        return [cell]
    return [row.parts for row in wrap(Line(cell), width)]
