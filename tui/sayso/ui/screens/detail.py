"""One session in detail: beside the board on a wide screen, or alone."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from textual.app import ComposeResult

from sayso.protocol.commands import GetSession
from sayso.protocol.results import SessionDetail
from sayso.protocol.snapshot import MessageView, SessionView
from sayso.protocol.wire import UserError
from sayso.ui.clock import Timer
from sayso.ui.model import Model, app_of
from sayso.ui.render.lines import Line
from sayso.ui.screens import session_text
from sayso.ui.screens.page import title_bar
from sayso.ui.screens.session import SessionScreen
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.text_block import TextBlock

_PEEK_INTERVAL = 1.0


class _Inputs(NamedTuple):
    """All that the text depends on. While it stays the same, nothing is drawn or fetched again."""

    session: SessionView | None
    messages: list[MessageView]
    is_peeking: bool
    minute: int


class DetailPanel(Document):
    """Describes a session, and fetches from the hub what the snapshot does not hold."""

    def __init__(self) -> None:
        super().__init__(self._lines, id="detail")
        self._session: SessionView | None = None
        self._detail: SessionDetail | None = None
        self._inputs: _Inputs | None = None
        self._peek_timer: Timer | None = None

    @property
    def _model(self) -> Model:
        return app_of(self).model

    def show(self, session: SessionView | None) -> None:
        model = self._model
        messages = model.messages_to(session.key) if session else []
        inputs = _Inputs(session, messages, model.peeking, minute=int(model.wall_time() // 60))
        if inputs == self._inputs:
            return
        is_same_session = session and self._session and session.key == self._session.key
        if not is_same_session:
            self._detail = None
            self.scroll_home(animate=False)
        self._session = session
        self._inputs = inputs
        self.repaint()
        self._schedule_peek()
        self._start_fetch()

    def _lines(self, width: int) -> Iterator[Line]:
        if self._session:
            yield from session_text.describe(self._session, self._detail, self._model, width)

    def _schedule_peek(self) -> None:
        if self._model.peeking and self._peek_timer is None:
            self._peek_timer = self._model.clock.set_timer(self, _PEEK_INTERVAL, self._peek)

    def _peek(self) -> None:
        self._peek_timer = None
        self._schedule_peek()
        if self.screen.is_active:
            self._start_fetch()

    def _start_fetch(self) -> None:
        if self._session:
            self.run_worker(self._fetch(self._session), exclusive=True)

    async def _fetch(self, session: SessionView) -> None:
        async def fetch(*, tokens: bool) -> None:
            command = GetSession(tokens=tokens, peek=self._model.peeking, **session.address)
            self._detail = await self._model.link.send(command)
            self.repaint()

        # A refusal means that the session has just ended, and the next snapshot says so.
        with contextlib.suppress(UserError):
            if self._detail is None:
                # Counting tokens reads the whole transcript once, so the rest does not wait for it.
                await fetch(tokens=False)
            await fetch(tokens=True)


class DetailScreen(SessionScreen):
    """The detail alone. It closes when its session ends."""

    def __init__(self, session_key: str) -> None:
        super().__init__()
        self._session_key = session_key

    def compose(self) -> ComposeResult:
        yield TextBlock(self._title, id="title")
        yield DetailPanel()
        yield Hints(self.hints)

    @property
    def session(self) -> SessionView | None:
        return self.model.session(self._session_key)

    def hints(self) -> Sequence[Hint]:
        return [Hint("go"), Hint("message"), Hint("peek"), Hint("back")]

    def _title(self, width: int) -> Iterator[Line]:
        project = self.session.project if self.session else ""
        yield title_bar(project, [], width, self.model.palette)

    def sync(self) -> None:
        super().sync()
        self.query_one(DetailPanel).show(self.session)
        if self.session is None:
            self.close()

    def on_mount(self) -> None:
        self._mark_seen()

    def do_back(self) -> None:
        # Not as each reply arrives: the screen may be open with nobody looking.
        self._mark_seen()
        self.close()

    def _mark_seen(self) -> None:
        if self.session:
            self.shell.mark_seen(self.session)
