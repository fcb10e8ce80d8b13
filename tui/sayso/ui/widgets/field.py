"""A line of text entry."""

from textual import events
from textual.widgets import Input

from sayso.core.text import visible
from sayso.ui.widgets.own_keys import run_binding


def _on_one_line(text: str) -> str:
    return visible(" ".join(text.splitlines()))


class Field(Input):
    """An input that does not blink, and is on screen only while it is open."""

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
        self.placeholder = placeholder
        self.value = _on_one_line(value)
        self.cursor_position = len(self.value)
        self.can_focus = True
        self.add_class("open")
        self.screen.set_focus(self)

    def close(self) -> None:
        self.can_focus = False
        self.remove_class("open")
        self.screen.set_focus(None)

    async def on_key(self, event: events.Key) -> None:
        await run_binding(self, event)

    def on_paste(self, event: events.Paste) -> None:
        # Input would drop all lines but the first, and would send control characters to the terminal.
        event.prevent_default()
        event.stop()
        start, end = sorted(self.selection)
        self.replace(_on_one_line(event.text), start, end)
