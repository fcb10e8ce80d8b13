"""The message that the comments make, before it is sent."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult

from sayso.core.formatting import counted
from sayso.protocol.commands import SendMessage
from sayso.protocol.snapshot import SessionView, on_host
from sayso.protocol.wire import UserError
from sayso.ui.render.lines import PLAIN, Line, paragraph, split
from sayso.ui.screens.base import View
from sayso.ui.screens.diff import text
from sayso.ui.screens.diff.comments import COMMENT_MARK, QUOTE_MARK, Comments, as_message
from sayso.ui.screens.page import title_block
from sayso.ui.widgets.banner import Banner
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.text_block import TextBlock


class SendScreen(View):
    """Shows all of the message. Enter sends it, and a refusal leaves the comments as they are."""

    def __init__(self, session: SessionView, comments: Comments) -> None:
        super().__init__()
        self._session = session
        self._store = comments
        self._comments = tuple(comments.unsent)
        self._message = as_message(self._comments)
        self._error = ""
        self._is_sending = False
        self._is_sent = False

    def compose(self) -> ComposeResult:
        count = counted(len(self._comments), "comment")
        yield title_block(self, f"{count} to {text.session_name(self._session)}")
        yield Document(self._lines)
        yield TextBlock(self._error_lines, id="about")
        yield Banner(is_typing=lambda: False, hosts=False)
        yield Hints(self.hints)

    def hints(self) -> Sequence[Hint]:
        return [Hint("send", "send", "green", key="enter"), Hint("down", "scroll"), Hint("back")]

    def _lines(self, width: int) -> Iterator[Line]:
        style = self.model.palette.style
        for line in split(self._message):
            if line.startswith(COMMENT_MARK):
                yield Line([(line, style("amber"))])
            elif line.startswith(QUOTE_MARK):
                yield Line([(line.removeprefix(QUOTE_MARK), style("muted"))], (QUOTE_MARK, style("muted")))
            else:
                yield Line([(line, PLAIN)])

    def _error_lines(self, width: int) -> Iterator[Line]:
        if self._error:
            problem = f"Not sent: {self._error}. Your comments are kept."
            yield from paragraph(problem, self.model.palette.style("red"))

    def sync(self) -> None:
        # Not at once when the hub has taken it, since a card may cover this screen by then.
        if self._is_sent:
            self.close()
        else:
            super().sync()

    def key_enter(self) -> None:
        self.do_send()

    def do_send(self) -> None:
        if not (self._is_sending or self._is_sent):
            self._is_sending = True
            self.run_write(self._send())

    def do_back(self) -> None:
        # Until the hub has answered, the same comments could be sent again from the diff.
        if not self._is_sending:
            self.close()

    async def _send(self) -> None:
        try:
            queued = await self.model.link.send(SendMessage(text=self._message, **self._session.address))
        except UserError as error:
            self._error = str(error)
        else:
            self._store.mark_queued(self._comments, on_host(self._session.host, queued.id))
            self._is_sent = True
        self._is_sending = False
        self.shell.sync()
