"""The box in which the first message is written."""

from sayso.ui.widgets.editor import Editor


class MessageBox(Editor):
    """An editor that is on screen only while it is open, and keeps its text while it is not."""

    DEFAULT_CSS = """
    MessageBox { display: none; }
    MessageBox.open { display: block; }
    """

    def __init__(self) -> None:
        super().__init__("")
        self.placeholder = "Optional"
        self.can_focus = False

    def open(self) -> None:
        self.can_focus = True
        self.add_class("open")
        self.screen.set_focus(self)

    def close(self) -> None:
        self.can_focus = False
        self.remove_class("open")
        self.screen.set_focus(None)
