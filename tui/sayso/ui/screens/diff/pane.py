"""The widget that scrolls through a file's diff. Only the lines on screen are coloured and wrapped."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from sayso.ui.model import app_of
from sayso.ui.render.lines import Row
from sayso.ui.render.syntax import Lexer
from sayso.ui.screens.diff.colouring import Colouring
from sayso.ui.screens.diff.rows import RowPainter, with_margin
from sayso.ui.screens.diff.sheet import Sheet
from sayso.ui.widgets.text_block import EMPTY_ROW, refresh_row, to_strip

_MARGINS = 2  # the cursor's column, and one on the right
_ROWS_AROUND_CURSOR = 3
_ROWS_PER_WHEEL_STEP = 3
_MAX_CACHED_STOPS = 1000


class _Position(NamedTuple):
    """A row, counted within its stop, since the rows before that have never been laid out."""

    stop: int
    row: int


class DiffPane(Widget):
    """Shows a sheet, and keeps its cursor in view."""

    ALLOW_SELECT = False

    class Moved(Message):
        """The mouse has moved the cursor, or the size has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet = Sheet("")
        self.shows_cursor = True
        self._lexer: Lexer | None = None
        self._lines = self.sheet.lines
        self._colouring = Colouring(self._lines, None)
        self._painter: RowPainter | None = None
        self._rows_by_stop: dict[int, list[Row]] = {}
        self._top = _Position(0, 0)
        self._drawn: list[tuple[_Position, Row]] = []
        self._drawn_cursor = 0

    def show(self, sheet: Sheet, lexer: Lexer | None) -> None:
        """Call it again whenever the sheet's lines or comments have changed."""
        cursor_y = self._cursor_y() if sheet is self.sheet else None
        if sheet.lines is not self._lines or lexer is not self._lexer:
            self._colouring = Colouring(sheet.lines, lexer)
            self._painter = None
        self.sheet = sheet
        self._lines = sheet.lines
        self._lexer = lexer
        self._lay_out(cursor_y)

    def on_resize(self) -> None:
        self._lay_out(self._cursor_y())
        self.refresh()
        self.post_message(self.Moved())

    # Laying out

    def _lay_out(self, cursor_y: int | None) -> None:
        """Keep the cursor this far from the top, or else put it in the middle."""
        self._rows_by_stop = {}
        if self._has_rows:
            rows_above = self.size.height // 2 if cursor_y is None else cursor_y
            self._set_top(self._walk(_Position(self.sheet.cursor, 0), -rows_above))
            if not self._is_taller_than_pane(self.sheet.cursor):
                self._reveal_cursor(margin=0)
        self.repaint()

    @property
    def _has_rows(self) -> bool:
        return bool(self.sheet.stops) and self.size.width > _MARGINS and self.size.height > 0

    def _cursor_y(self) -> int | None:
        """Of its first row, which lies above the pane if a tall line has been scrolled."""
        places = [(y, position) for y, (position, _) in enumerate(self._drawn)]
        return next((y - position.row for y, position in places if position.stop == self._drawn_cursor), None)

    def _rows(self, stop: int) -> list[Row]:
        if stop not in self._rows_by_stop:
            if len(self._rows_by_stop) > _MAX_CACHED_STOPS:
                self._rows_by_stop = {}
            comments = self.sheet.comments_ending_at(stop)
            painter = self._current_painter()
            self._rows_by_stop[stop] = (
                painter.lone_comment(comments[0]) if stop < 0 else painter.line(stop, comments)
            )
        return self._rows_by_stop[stop]

    def _current_painter(self) -> RowPainter:
        width = self.size.width - _MARGINS
        palette = app_of(self).model.palette
        if self._painter is None or (self._painter.width, self._painter.palette) != (width, palette):
            self._painter = RowPainter(self._lines, self._colouring, width, palette)
        return self._painter

    def _walk(self, start: _Position, rows: int) -> _Position:
        """So many rows further down, or up. It stops at either end."""
        stops = self.sheet.stops
        stop = start.stop
        row = start.row + rows
        while row < 0 and stop > stops[0]:
            stop -= 1
            row += len(self._rows(stop))
        while row >= len(self._rows(stop)) and stop < stops[-1]:
            row -= len(self._rows(stop))
            stop += 1
        return _Position(stop, max(0, min(row, len(self._rows(stop)) - 1)))

    def _end_of(self, stop: int) -> _Position:
        return _Position(stop, len(self._rows(stop)) - 1)

    def _is_taller_than_pane(self, stop: int) -> bool:
        return len(self._rows(stop)) > self.size.height

    # Scrolling

    @property
    def _bottom(self) -> _Position:
        return self._walk(self._top, self.size.height - 1)

    @property
    def progress(self) -> float | None:
        """The share of the lines down to the last on screen. None if all of them are on screen."""
        stops = self.sheet.stops
        if not self._drawn or (self._drawn[0][0].stop, self._drawn[-1][0].stop) == (stops[0], stops[-1]):
            return None
        return (self._drawn[-1][0].stop + 1 - stops.start) / len(stops)

    def _set_top(self, top: _Position) -> None:
        """Never so far that rows stay empty at the end."""
        self._top = top
        self._top = self._walk(self._bottom, 1 - self.size.height)

    def _reveal_cursor(self, margin: int) -> None:
        highest = self._walk(self._end_of(self.sheet.cursor), 1 + margin - self.size.height)
        lowest = self._walk(_Position(self.sheet.cursor, 0), -margin)
        self._set_top(min(max(self._top, highest), lowest))

    def reveal_comment(self) -> None:
        """Scroll to the end of what stands under the cursor's line."""
        if self._has_rows:
            self._top = max(self._top, self._walk(self._end_of(self.sheet.cursor), 1 - self.size.height))
            self.repaint()

    def move(self, steps: int) -> None:
        if not self._has_rows:
            return
        cursor = self.sheet.cursor
        has_more_below = steps == 1 and self._bottom < self._end_of(cursor)
        has_more_above = steps == -1 and self._top > _Position(cursor, 0)
        if has_more_below or has_more_above:
            self._set_top(self._walk(self._top, steps))
        else:
            self.sheet.move_to(cursor + steps)
            if self.sheet.cursor != cursor or abs(steps) > 1:
                self._reveal_cursor(min(_ROWS_AROUND_CURSOR, self.size.height // 4))
        self.repaint()

    def scroll_rows(self, rows: int) -> None:
        """The cursor keeps its place on screen. With nowhere to scroll, it goes to that end."""
        if not self._has_rows:
            return
        cursor_y = max(0, self._cursor_y() or 0)
        before = self._top
        self._set_top(self._walk(before, rows))
        if self._top == before:
            cursor_y = self.size.height - 1 if rows > 0 else 0
        self.sheet.move_to(self._walk(self._top, cursor_y).stop)
        self.repaint()

    # Drawing

    def _from_top(self) -> Iterator[tuple[_Position, Row]]:
        palette = app_of(self).model.palette
        selection = self.sheet.selection
        for stop in range(self._top.stop, self.sheet.stops.stop):
            has_cursor = self.shows_cursor and stop == self.sheet.cursor
            first = self._top.row if stop == self._top.stop else 0
            for number, row in enumerate(self._rows(stop)[first:], start=first):
                is_selected = row.current and stop in selection
                drawn = with_margin(
                    row, palette, has_cursor=row.current and has_cursor, is_selected=is_selected
                )
                yield _Position(stop, number), drawn

    def repaint(self) -> None:
        before = [self._row_at(y) for y in range(self.size.height)]
        self._drawn = list(islice(self._from_top(), self.size.height)) if self._has_rows else []
        self._drawn_cursor = self.sheet.cursor
        for y, row in enumerate(before):
            refresh_row(self, y, row, self._row_at(y))

    def _row_at(self, y: int) -> Row:
        return self._drawn[y][1] if y < len(self._drawn) else EMPTY_ROW

    def render_line(self, y: int) -> Strip:
        return to_strip(self._row_at(y), self)

    # The mouse

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self._drawn):
            self.sheet.move_to(self._drawn[event.y][0].stop)
            self.repaint()
            self.post_message(self.Moved())

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(_ROWS_PER_WHEEL_STEP)
        self.post_message(self.Moved())

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-_ROWS_PER_WHEEL_STEP)
        self.post_message(self.Moved())
