"""Editing a command in place."""

from textual import events
from textual.message import Message
from textual.widgets import TextArea

from sayso.core.text import visible
from sayso.ui.widgets.own_keys import run_binding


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

    async def on_key(self, event: events.Key) -> None:
        if event.key == "enter":
            self.post_message(self.Done())
        elif event.key == "ctrl+j":
            self.insert("\n")
        else:
            await run_binding(self, event)
            return
        event.stop()
        event.prevent_default()

    def on_paste(self, event: events.Paste) -> None:
        # TextArea would send control characters to the terminal.
        event.prevent_default()
        event.stop()
        lines = event.text.replace("\r\n", "\n").replace("\r", "\n")
        text = "\t".join(map(visible, lines.split("\t")))
        self.replace(text, *self.selection, maintain_selection_offset=False)
