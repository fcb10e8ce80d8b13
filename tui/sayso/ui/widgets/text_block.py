"""A few lines of text that are drawn again only when they differ."""

from collections.abc import Callable, Iterable, Iterator

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from sayso.ui.render.lines import Line, Row, width_of, wrap

# Given a width, it returns the lines to show.
Painter = Callable[[int], Iterable[Line]]
EMPTY_ROW = Row(())


def paint_rows(paint: Painter, width: int) -> Iterator[Row]:
    try:
        for line in paint(width):
            yield from wrap(line, width)
    except KeyError as error:
        # During a layout, Textual would take this for a missing widget and leave the screen blank.
        raise ExceptionGroup("drawing failed", [error]) from None


def to_strip(row: Row, widget: Widget) -> Strip:
    base = widget.rich_style
    return Strip(row.segments(base)).adjust_cell_length(widget.size.width, base + row.fill)


def refresh_row(widget: Widget, y: int, before: Row | None, after: Row) -> None:
    """Only the cells that differ, since each byte may cross a slow link."""
    if before == after:
        return
    if before is None or before.fill != after.fill:
        start = 0
        end = widget.size.width
    else:
        start = _common_start_width(before, after)
        end = max(width_of(before.parts), width_of(after.parts))
    widget.refresh(Region(start, y, max(1, end - start), 1))


def _common_start_width(before: Row, after: Row) -> int:
    common = []
    for old, new in zip(before.parts, after.parts, strict=False):
        if old != new:
            break
        common.append(old)
    return width_of(common)


class TextBlock(Widget):
    """Shows what its painter returns, and is as tall as that."""

    DEFAULT_CSS = "TextBlock { height: auto; }"
    ALLOW_SELECT = False

    def __init__(self, paint: Painter, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._paint = paint
        self._rows: list[Row] = []

    def _lay_out(self, width: int) -> None:
        self._rows = list(paint_rows(self._paint, width)) if width else []

    def repaint(self) -> None:
        old_rows = self._rows
        self._lay_out(self.size.width)
        if len(old_rows) != len(self._rows) or not self.size.width:
            self.refresh(layout=True)
            return
        for y, (before, after) in enumerate(zip(old_rows, self._rows, strict=True)):
            refresh_row(self, y, before, after)

    def on_resize(self) -> None:
        self._lay_out(self.size.width)
        self.refresh()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        old_rows = self._rows
        self._lay_out(width)
        if old_rows != self._rows:
            self.refresh()  # a later repaint would find nothing new
        return len(self._rows)

    def render_line(self, y: int) -> Strip:
        return to_strip(self._rows[y] if y < len(self._rows) else EMPTY_ROW, self)
