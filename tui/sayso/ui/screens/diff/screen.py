"""The diff screen."""

from sayso.protocol.snapshot import SessionView
from sayso.ui.screens.base import View


class DiffScreen(View):
    """A session's changes, file by file."""

    SCOPE = "diff"

    def __init__(self, session: SessionView) -> None:
        super().__init__()
        self._session = session
