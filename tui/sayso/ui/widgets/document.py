"""Scrollable wrapped text of any length. It is laid out in slices, so that megabytes stall nothing."""

import asyncio
import time
from collections.abc import Iterator

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sayso.ui.render.lines import Row
from sayso.ui.widgets.row_store import RowStore
from sayso.ui.widgets.text_block import EMPTY_ROW, Painter, paint_rows, refresh_row, to_strip

# These share out the processor, so they are real time and not the model's clock.
_SLICE_DURATION = 0.008
_SLICE_GAP = 0.001
# Scrolled no further than this, what is on screen is laid out at once, however busy the machine is.
_MAX_SCROLL_AT_ONCE = 100


class Document(ScrollView, can_focus=False):
    """Shows what its painter returns, and scrolls if that does not fit."""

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
        """A row of an option was clicked."""

        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self, paint: Painter, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows = RowStore()
        self._paint = paint
        self._remaining: Iterator[Row] | None = None  # the rows that are not laid out yet
        self._layout_width = 0
        self._height = 0  # at the last resize
        self._is_drawn = False
        # Where to scroll, once the layout has got there.
        self._seeks_end = False
        self._seeks_current = False
        self._max_height: int | None = None

    @property
    def complete(self) -> bool:
        return self._remaining is None

    @property
    def is_drawn(self) -> bool:
        """False while the rows on screen are those of an earlier layout."""
        return self._is_drawn

    @property
    def off_screen(self) -> tuple[int, int]:
        """How many rows lie above and below what is shown."""
        above = self.scroll_offset.y
        below = max(0, len(self.rows) - above - self.size.height)
        return above, below

    # Laying out

    def repaint(self) -> None:
        self._lay_out(self._layout_width or self.scrollable_content_region.width)

    def limit_height(self, height: int) -> None:
        if height != self._max_height:
            self._max_height = height
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._fit_to(width)
        if self._max_height is None:
            return len(self.rows)
        return min(len(self.rows), self._max_height)

    def on_resize(self) -> None:
        top = self.scroll_offset.y
        was_at_end = top > 0 and top + self._height >= len(self.rows)
        has_shrunk = self.size.height < self._height
        self._height = self.size.height
        self._fit_to(self.size.width)
        if was_at_end and has_shrunk and self._is_drawn and self.complete:
            self.move(len(self.rows))  # a line that appears beneath it must not hide the end
        self.post_message(self.Moved())

    def _fit_to(self, outer_width: int) -> None:
        width = outer_width - self.styles.scrollbar_size_vertical
        if width != self._layout_width:
            self._lay_out(width)

    def _lay_out(self, width: int) -> None:
        self._layout_width = width
        self._is_drawn = False
        self._remaining = None
        if width > 0:
            self._remaining = paint_rows(self._paint, width)
            self._lay_out_slice(self._remaining, RowStore())

    def _lay_out_slice(self, remaining: Iterator[Row], rows: RowStore) -> None:
        if remaining is not self._remaining:
            return  # a newer layout has begun
        deadline = time.perf_counter() + _SLICE_DURATION
        rows_to_fill_screen = self.scroll_offset.y + self.app.size.height
        rows_at_once = rows_to_fill_screen if self.scroll_offset.y <= _MAX_SCROLL_AT_ONCE else 0
        for row in remaining:
            rows.append(row)
            if time.perf_counter() > deadline and len(rows) > rows_at_once:
                # Not Textual's timer, which a busy machine can make it skip.
                loop = asyncio.get_running_loop()
                loop.call_later(_SLICE_GAP, self.call_later, self._lay_out_slice, remaining, rows)
                break
        else:
            self._remaining = None
        if self.complete or self._is_drawn or len(rows) > self.scroll_offset.y + self.size.height:
            self._show_rows(rows)

    def _show_rows(self, rows: RowStore) -> None:
        if len(rows) != len(self.rows):
            self.refresh()
        elif rows is not self.rows:
            top = self.scroll_offset.y
            for index in range(top, min(len(rows), top + self.size.height)):
                refresh_row(self, index - top, self.rows[index], rows[index])
        self.rows = rows
        self._is_drawn = True
        has_reached_current = self._seeks_current and self._has_current_rows
        # Each change of size lays the screen out again, so a long text reports it only as it doubles.
        if self.complete or has_reached_current or len(rows) > 2 * self.virtual_size.height:
            self._report_size()
        if has_reached_current:
            self.show_current()
        elif self._seeks_end and self.complete:
            self.move(len(rows))

    def _report_size(self) -> None:
        self.virtual_size = Size(self._layout_width, len(self.rows))
        self.post_message(self.Moved())

    def on_unmount(self) -> None:
        # Textual's caches may keep the widget for a long time.
        self._remaining = None
        self.rows = RowStore()

    def _row_at(self, y: int) -> Row:
        index = y + self.scroll_offset.y
        return self.rows[index] if index < len(self.rows) else EMPTY_ROW

    def render_line(self, y: int) -> Strip:
        return to_strip(self._row_at(y), self)

    # Scrolling and clicking

    def move(self, rows: int) -> None:
        target = self.scroll_offset.y + rows
        if self.virtual_size.height < min(len(self.rows), target + self.size.height):
            self._report_size()
        # Forced, since Textual ignores a scroll until a layout has shown the scrollbar.
        self.scroll_to(y=target, animate=False, immediate=True, force=True)
        self._seeks_current = False
        self._seeks_end = not self.complete and target >= len(self.rows)

    def show_top(self) -> None:
        self.move(-self.scroll_offset.y)

    @property
    def _has_current_rows(self) -> bool:
        """Whether the layout has passed the option that is under the cursor, if there is one."""
        return self._is_drawn and (self.complete or 0 < self.rows.current.stop < len(self.rows))

    def show_current(self) -> None:
        """Scroll to the option that is under the cursor."""
        self._seeks_end = False
        self._seeks_current = not self._has_current_rows
        current = self.rows.current
        if self._seeks_current or not current:
            return
        top = current.start
        bottom = min(current.stop, top + max(1, self.size.height))
        if self.rows[top].option == 0:
            # The first option brings what stands above it along, as far as that fits.
            top = max(0, bottom - self.size.height)
        self.scroll_to_region(Region(0, top, 1, bottom - top), animate=False, immediate=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if new_value < old_value:
            self._seeks_end = False
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None:
            return
        option = self._row_at(offset.y).option
        if option is not None:
            self.post_message(self.Chosen(option))
