"""The queue of cards alone, for a tmux popup. It ends when the card is left or the queue is empty."""

from textual.screen import Screen

from sayso.protocol.snapshot import SessionView
from sayso.ui.app import SaysoApp
from sayso.ui.screens.base import View


class _Backdrop(View):
    def sync(self) -> None:
        if self.model.loaded and self.is_active and not self.model.new_requests():
            self.app.exit()


class PopupApp(SaysoApp):
    """The app with an empty screen in place of the board."""

    CSS_PATH = SaysoApp.CSS_PATH

    def get_default_screen(self) -> Screen[None]:
        return _Backdrop()

    def note_visit(self, session: SessionView) -> None:
        self.exit()
