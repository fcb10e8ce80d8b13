"""A list with a cursor that stays on its item when the list changes. Only what is visible is drawn."""

from collections.abc import Callable, Sequence

from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sayso.ui.model import app_of
from sayso.ui.render.lines import PLAIN, Part, Row
from sayso.ui.widgets.text_block import redraw, strip

ItemPainter = Callable[[str, int], Sequence[Sequence[Part]]]


class Picker(ScrollView, can_focus=False):
    DEFAULT_CSS = "Picker { overflow: hidden auto; scrollbar-size-vertical: 1; }"
    ALLOW_SELECT = False

    class Moved(Message):
        """The cursor is on another item."""

    class Picked(Message):
        """The item under the cursor was clicked."""

    def __init__(self, paint: ItemPainter, item_height: int, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.items: Sequence[str] = ()
        self.current: str | None = None
        self._paint = paint
        self._item_height = self._pitch = item_height
        self._drawn: dict[int, Row] = {}

    def show(self, items: Sequence[str]) -> None:
        if self.current not in items:
            place = self.items.index(self.current) if self.current else 0
            self.current = items[min(place, len(items) - 1)] if items else None
            self.post_message(self.Moved())
        self.items = items
        self.repaint()

    def repaint(self) -> None:
        # Items get a blank line between them while there is room for it.
        roomy = len(self.items) * (self._item_height + 1) <= self.size.height and self._item_height > 1
        self._pitch = self._item_height + roomy
        self.virtual_size = Size(self.scrollable_content_region.width, len(self.items) * self._pitch)
        for y in range(self.size.height):
            redraw(self, y, self._drawn.get(y), self._row(y))

    def on_resize(self) -> None:
        self.repaint()

    def move(self, steps: int) -> None:
        if self.current is not None:
            self._go_to(min(max(0, self.items.index(self.current) + steps), len(self.items) - 1))

    def _go_to(self, index: int) -> None:
        self.current = self.items[index]
        self.scroll_to_region(
            Region(0, index * self._pitch, 1, self._item_height), animate=False, immediate=True
        )
        self.repaint()
        self.post_message(self.Moved())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index = (offset.y + self.scroll_offset.y) // self._pitch if offset is not None else len(self.items)
        if index < len(self.items):
            if self.items[index] == self.current:
                self.post_message(self.Picked())
            self._go_to(index)

    def _row(self, y: int) -> Row:
        index, line = divmod(y + self.scroll_offset.y, self._pitch)
        if index >= len(self.items) or line >= self._item_height:
            return Row(())
        palette, item = app_of(self).model.palette, self.items[index]
        parts = self._paint(item, self.scrollable_content_region.width - 2)[line]
        if item == self.current:
            return Row([("▌", palette.style("blue")), *parts], Style(bgcolor=palette.raised))
        return Row([(" ", PLAIN), *parts])

    def render_line(self, y: int) -> Strip:
        row = self._drawn[y] = self._row(y)
        return strip(row, self)
