"""A line of text entry that holds still, and is there only while it is in use."""

from textual import events
from textual.widgets import Input

from sayso.core.text import visible


class Field(Input):
    DEFAULT_CSS = """
    Field, Field:focus {
        display: none;
        background: $panel;
        padding: 0 1;
    }
    Field.open, Field.open:focus { display: block; }
    """

    def __init__(self) -> None:
        super().__init__(compact=True, select_on_focus=False)
        self.cursor_blink = False
        self.can_focus = False

    @property
    def is_open(self) -> bool:
        return self.has_class("open")

    def open(self, placeholder: str, value: str = "") -> None:
        shown = visible(" ".join(value.splitlines()))
        self.placeholder, self.value, self.cursor_position = placeholder, shown, len(shown)
        self.can_focus = True
        self.add_class("open")
        self.screen.set_focus(self)

    def on_paste(self, event: events.Paste) -> None:
        # Input would drop all lines but the first, and would send control characters to the terminal.
        event.prevent_default()
        event.stop()
        self.replace(visible(" ".join(event.text.splitlines())), *sorted(self.selection))

    def close(self) -> None:
        self.can_focus = False
        self.remove_class("open")
        self.screen.set_focus(None)
