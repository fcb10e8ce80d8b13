"""The grid on the alerts screen: a row for each alert method, and a column for each alert event."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events

from sayso.protocol.alerts import AlertEvent, AlertMethod
from sayso.ui.render.lines import Part
from sayso.ui.render.palette import Palette
from sayso.ui.widgets.picker import Picker

EVENTS = tuple(AlertEvent)
HEADER_ROW = "header"

# Picker leaves a column free on each side of a row.
_MARGIN = 1
_MIN_CENTRED_WIDTH = 6


class GridLayout(NamedTuple):
    """The widths of the grid's columns, and their headings."""

    label_width: int
    cell_width: int
    headings: Sequence[str]

    def heading(self, event: AlertEvent) -> str:
        text = self.headings[EVENTS.index(event)]
        if self.cell_width < _MIN_CENTRED_WIDTH:
            return text.rjust(self.cell_width)
        return text.center(self.cell_width)

    def cell(self, palette: Palette, *, on: bool, has_cursor: bool) -> list[Part]:
        left, right = ("[", "]") if has_cursor else (" ", " ")
        mark = ("●", palette.style("green")) if on else ("·", palette.style("muted"))
        padding = (self.cell_width - 2) // 2
        cursor_style = palette.style("blue", bold=True)
        return [
            (" " * padding + left, cursor_style),
            mark,
            (right.ljust(self.cell_width - padding - 2), cursor_style),
        ]


_WIDEST_FIRST = (
    GridLayout(label_width=10, cell_width=12, headings=EVENTS),
    GridLayout(label_width=9, cell_width=5, headings=("perm", "inpt", "done", "fail", "quot")),
    GridLayout(label_width=8, cell_width=4, headings=("ask", "inp", "end", "err", "quo")),
)


def layout_for(width: int) -> GridLayout:
    for layout in _WIDEST_FIRST:
        if layout.label_width + layout.cell_width * len(EVENTS) <= width:
            return layout
    return _WIDEST_FIRST[-1]


class AlertGrid(Picker):
    """A list whose cursor also has a column, and skips the header."""

    column = 0

    @property
    def event(self) -> AlertEvent:
        return EVENTS[self.column]

    @property
    def method(self) -> AlertMethod | None:
        """None while the cursor is on a row above or below the methods."""
        if self.current and self.current in tuple(AlertMethod):
            return AlertMethod(self.current)
        return None

    def move(self, steps: int) -> None:
        super().move(steps)
        if self.current == HEADER_ROW:
            super().move(1 if steps > 0 else -1)

    def move_column(self, steps: int) -> None:
        self.column = (self.column + steps) % len(EVENTS)

    def on_click(self, event: events.Click) -> None:
        row = event.y + self.scroll_offset.y
        if row >= len(self.items) or self.items[row] not in tuple(AlertMethod):
            return
        layout = layout_for(self.scrollable_content_region.width - 2 * _MARGIN)
        column = (event.x - _MARGIN - layout.label_width) // layout.cell_width
        if 0 <= column < len(EVENTS):
            # Textual runs Picker's handler next, which picks a row that is already under the cursor.
            self.current = self.items[row]
            self.column = column
        else:
            event.prevent_default()
            self.move_to(row)
