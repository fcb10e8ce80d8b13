"""Scrollable wrapped text of any length. It is laid out in slices, so that megabytes stall nothing."""

import time
from collections.abc import Iterator

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sayso.ui.render.lines import Row, wrap
from sayso.ui.widgets.text_block import Painter, redraw, strip

_SLICE = 0.008


class Document(ScrollView, can_focus=False):
    DEFAULT_CSS = """
    Document {
        overflow: hidden auto;
        scrollbar-size: 0 1;
        scrollbar-gutter: stable;
    }
    """
    ALLOW_SELECT = False

    class Moved(Message):
        """It scrolled, or its length or size changed."""

    class Chosen(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self, paint: Painter, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []
        self._paint = paint
        self._rest: Iterator[Row] | None = None
        self._width = 0
        self._tallest = 0

    @property
    def complete(self) -> bool:
        return self._rest is None

    @property
    def off_screen(self) -> tuple[int, int]:
        """How many rows lie above and below what is shown."""
        above = self.scroll_offset.y
        return above, max(0, len(self.rows) - above - self.size.height)

    def repaint(self) -> None:
        self._lay_out(self._width or self.scrollable_content_region.width)

    def _lay_out(self, width: int) -> None:
        self._width = width
        if width > 0:
            rest = self._rest = (row for line in self._paint(width) for row in wrap(line, width))
            self._continue(rest, [])

    def _continue(self, rest: Iterator[Row], rows: list[Row]) -> None:
        if rest is not self._rest:
            return
        until, enough = time.monotonic() + _SLICE, self.scroll_offset.y + self.app.size.height
        for row in rest:
            rows.append(row)
            if len(rows) > enough and time.monotonic() > until:
                self.set_timer(0.001, lambda: self._continue(rest, rows))
                break
        else:
            self._rest = None
        if len(rows) != len(self.rows):
            self.refresh()
        elif rows is not self.rows:
            top = self.scroll_offset.y
            for y in range(top, min(len(rows), top + self.size.height)):
                redraw(self, y - top, self.rows[y], rows[y])
        self.rows = rows
        # Each change of size lays the screen out again, so a long text reports few of them.
        if self.complete or len(rows) > 2 * self.virtual_size.height:
            self.virtual_size = Size(self._width, len(rows))
            self.post_message(self.Moved())

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        if (inner := width - self.styles.scrollbar_size_vertical) != self._width:
            self._lay_out(inner)
        return min(len(self.rows), self._tallest or len(self.rows))

    def limit(self, height: int) -> None:
        if height != self._tallest:
            self._tallest = height
            self.refresh(layout=True)

    def on_resize(self) -> None:
        if (width := self.size.width - self.styles.scrollbar_size_vertical) != self._width:
            self._lay_out(width)
        self.post_message(self.Moved())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        for row in self.rows[offset.y + self.scroll_offset.y :][:1] if offset is not None else ():
            if row.option is not None:
                self.post_message(self.Chosen(row.option))

    def show_current(self) -> None:
        if marked := [y for y, row in enumerate(self.rows) if row.current]:
            # The first option brings what stands above it along, as far as that fits.
            top = max(0, marked[-1] + 1 - self.size.height) if self.rows[marked[0]].option == 0 else marked[0]
            self.scroll_to_region(Region(0, top, 1, marked[-1] + 1 - top), animate=False, immediate=True)

    def move(self, rows: int) -> None:
        self.scroll_to(y=self.scroll_offset.y + rows, animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        return strip(self.rows[index] if index < len(self.rows) else Row(()), self)
