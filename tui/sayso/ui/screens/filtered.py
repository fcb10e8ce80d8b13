"""What screens share whose list is narrowed by typing words."""

from textual.widgets import Input

from sayso.ui.screens.base import View
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint

FILTER_HINTS = (Hint("keep_filter", "keep", key="enter"), Hint("back", "clear", key="esc"))


class FilteredView(View):
    """A subclass has a `Field`, and lists what matches `filter` in its `sync`."""

    filter = ""

    def open_filter(self, placeholder: str) -> None:
        self.query_one(Field).open(placeholder, self.filter)
        self.sync()

    def clear_filter(self) -> None:
        self.filter = ""
        self.do_keep_filter()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.is_typing:
            self.filter = event.value
            self.sync()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.filter = event.value
        self.do_keep_filter()

    def do_keep_filter(self) -> None:
        self.query_one(Field).close()
        self.shell.sync()
