"""The queue of cards alone, for a tmux popup. It ends when the card is left or the queue is empty."""

from textual.screen import Screen

from sayso.protocol.snapshot import SessionView
from sayso.ui.app import SaysoApp
from sayso.ui.screens.base import View


class _Backdrop(View):
    def sync(self) -> None:
        model = self.model
        if (
            model.loaded
            and self.is_active
            and all(each.id in model.presented for each in model.snapshot.requests)
        ):
            self.app.exit()


class PopupApp(SaysoApp):
    CSS_PATH = SaysoApp.CSS_PATH

    def get_default_screen(self) -> Screen[None]:
        return _Backdrop()

    def arrived(self, session: SessionView) -> None:
        self.exit()
