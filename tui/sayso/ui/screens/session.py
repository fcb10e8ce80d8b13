"""What the board and a session's own screen share."""

from sayso.protocol.snapshot import SessionView
from sayso.ui.screens.base import View


class SessionScreen(View):
    """A screen on which keys act on one session."""

    SCOPE = "board"

    @property
    def session(self) -> SessionView | None:
        raise NotImplementedError

    def do_go(self) -> None:
        if self.session:
            self.shell.go_to(self.session.key)

    def do_message(self) -> None:
        # Late, since the first frame does not need it.
        from sayso.ui.screens.message import MessageScreen

        if self.session:
            self.app.push_screen(MessageScreen(self.session))

    def do_changes(self) -> None:
        from sayso.ui.screens.diff.screen import DiffScreen

        if self.session:
            self.app.push_screen(DiffScreen(self.session))

    def do_peek(self) -> None:
        self.model.peeking = not self.model.peeking
        self.sync()
