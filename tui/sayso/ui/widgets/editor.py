"""Editing a command in place."""

from textual import events
from textual.message import Message
from textual.widgets import TextArea


class Editor(TextArea):
    """Ctrl+J adds a line. Enter ends the edit, and answers nothing."""

    DEFAULT_CSS = """
    Editor, Editor:focus {
        background: $panel;
        padding: 0 1;
    }
    """

    class Done(Message):
        """Enter was pressed."""

    def __init__(self, text: str) -> None:
        super().__init__(text, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self.post_message(self.Done())
        elif event.key == "ctrl+j":
            self.insert("\n")
        else:
            return
        event.stop()
        event.prevent_default()
