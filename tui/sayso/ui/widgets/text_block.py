"""A few lines of text that are drawn again only when they differ."""

from collections.abc import Callable, Iterable
from itertools import takewhile

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from sayso.ui.render.lines import Line, Row, width_of, wrap

Painter = Callable[[int], Iterable[Line]]


def strip(row: Row, widget: Widget) -> Strip:
    base = widget.rich_style
    return Strip(row.segments(base)).adjust_cell_length(widget.size.width, base + row.fill)


def redraw(widget: Widget, y: int, before: Row | None, after: Row) -> None:
    """Only the cells that differ, since each byte may cross a slow link."""
    if before == after:
        return
    start, end = 0, widget.size.width
    if before is not None and before.fill == after.fill:
        start = width_of(
            old
            for old, _ in takewhile(
                lambda pair: pair[0] == pair[1], zip(before.parts, after.parts, strict=False)
            )
        )
        end = max(width_of(before.parts), width_of(after.parts))
    widget.refresh(Region(start, y, max(1, end - start), 1))


class TextBlock(Widget):
    DEFAULT_CSS = "TextBlock { height: auto; }"
    ALLOW_SELECT = False

    def __init__(self, paint: Painter, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._paint = paint
        self._rows: list[Row] = []

    def _layout_rows(self, width: int) -> list[Row]:
        return [row for line in self._paint(width) for row in wrap(line, width)] if width else []

    def repaint(self) -> None:
        old, self._rows = self._rows, self._layout_rows(self.size.width)
        if len(old) != len(self._rows) or not self.size.width:
            self.refresh(layout=True)
            return
        for y, (before, after) in enumerate(zip(old, self._rows, strict=True)):
            redraw(self, y, before, after)

    def on_resize(self) -> None:
        self._rows = self._layout_rows(self.size.width)
        self.refresh()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        old, self._rows = self._rows, self._layout_rows(width)
        if old != self._rows:
            self.refresh()  # a later repaint would find nothing new
        return len(self._rows)

    def render_line(self, y: int) -> Strip:
        return strip(self._rows[y] if y < len(self._rows) else Row(()), self)
