"""The box around a card."""

from collections.abc import Callable

from rich.text import Text
from textual.geometry import Size
from textual.widget import Widget

from sayso.ui.widgets.document import Document


class Frame(Widget):
    """A bordered box as tall as its content. Its one Document gives way when the screen is short."""

    def __init__(self, rows_outside: Callable[[], int]) -> None:
        super().__init__()
        self._rows_outside = rows_outside
        self._titles: tuple[Text, Text] | None = None

    def set_titles(self, title: Text, subtitle: Text) -> None:
        # Setting them draws the border again, even if they are the same.
        if self._titles != (title, subtitle):
            self._titles = (title, subtitle)
            self.border_title = title
            self.border_subtitle = subtitle

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        def height_of(child: Widget) -> int:
            fixed = child.styles.height
            if fixed and fixed.is_cells:
                return int(fixed.value)
            gutter = child.styles.gutter
            return child.get_content_height(container, viewport, width - gutter.width) + gutter.height

        body = self.query_one(Document)
        others_height = sum(height_of(child) for child in self.displayed_children if child is not body)
        room = viewport.height - self.styles.gutter.height - self._rows_outside()
        body.limit_height(max(1, room - others_height))
        return others_height + height_of(body)
