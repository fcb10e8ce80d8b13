"""One session's details, on a screen of their own."""

from collections.abc import Iterator, Sequence

from textual import events
from textual.app import ComposeResult

from sayso.protocol.snapshot import SessionView
from sayso.ui.render.lines import Line
from sayso.ui.screens.detail_panel import DetailPanel
from sayso.ui.screens.page import title_bar
from sayso.ui.screens.session import SessionScreen
from sayso.ui.widgets.banner import Banner
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.text_block import TextBlock


class DetailScreen(SessionScreen):
    """It closes when its session ends."""

    def __init__(self, session_key: str) -> None:
        super().__init__()
        self._session_key = session_key
        self._has_loaded = False

    def compose(self) -> ComposeResult:
        yield TextBlock(self._title, id="title")
        yield DetailPanel(is_brief=False)
        yield Banner(is_typing=lambda: False, hosts=False)
        yield Hints(self.hints)

    @property
    def session(self) -> SessionView | None:
        return self.model.session(self._session_key)

    def hints(self) -> Sequence[Hint]:
        return [*self.session_hints(), Hint("peek"), Hint("back")]

    def _title(self, width: int) -> Iterator[Line]:
        project = self.session.project if self.session else ""
        yield title_bar(project, [], width, self.model.palette)

    def sync(self) -> None:
        super().sync()
        self.query_one(DetailPanel).show(self.session)
        if self.session is None:
            self.close()

    # A result is seen if the user has just asked for it, or presses a key while it shows. One that only
    # arrives is not, since the screen may be open with nobody looking.

    def on_detail_panel_loaded(self) -> None:
        if not self._has_loaded:
            self._has_loaded = True
            self._mark_seen()

    def perform(self, action: str, key: events.Key | None) -> None:
        self._mark_seen()
        super().perform(action, key)

    def _mark_seen(self) -> None:
        if self.session and self.is_active and self.query_one(DetailPanel).shows_result:
            self.shell.mark_seen(self.session)
