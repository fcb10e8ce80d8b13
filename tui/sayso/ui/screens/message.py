"""Writing a message to a session."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from textual.app import ComposeResult

from sayso.protocol.command import Command
from sayso.protocol.commands import GetSession, RecallMessage, SendMessage
from sayso.protocol.snapshot import Delivery, MessageView, SessionView, on_host
from sayso.protocol.wire import UserError
from sayso.ui.render import markdown
from sayso.ui.render.lines import BLANK, Line, paragraph
from sayso.ui.screens.base import View
from sayso.ui.screens.page import title_block
from sayso.ui.screens.session_text import message_lines
from sayso.ui.widgets.banner import Banner
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint, Hints

T = TypeVar("T")


class MessageScreen(View):
    """A field under the session's last reply and the messages that wait for it."""

    def __init__(self, session: SessionView) -> None:
        super().__init__()
        self._session = session
        self._reply = ""
        self._error = ""
        self._is_sending = False

    def compose(self) -> ComposeResult:
        yield title_block(self, f"To {on_host(self._session.host, self._session.project)}")
        yield Document(self._lines)
        yield Banner(is_typing=lambda: True)
        yield Field()
        yield Hints(self.hints)

    def on_mount(self) -> None:
        self.query_one(Field).open("Sent once its turn has ended")
        self.run_worker(self._load_reply())

    async def _load_reply(self) -> None:
        try:
            detail = await self.model.link.send(GetSession(**self._session.address))
        except UserError as error:
            self._error = str(error)
        else:
            self._reply = detail.reply
        self.sync()

    def sync(self) -> None:
        super().sync()
        document = self.query_one(Document)
        document.repaint()
        document.scroll_end(animate=False)

    def _lines(self, width: int) -> Iterator[Line]:
        palette = self.model.palette
        if self._reply:
            yield from markdown.render(self._reply, width, palette)
            yield BLANK
        yield from message_lines(self._session.key, self.model)
        if self._error:
            yield from paragraph(f"Not sent: {self._error}.", palette.style("red"))

    @property
    def _queued(self) -> list[MessageView]:
        messages = self.model.messages_to(self._session.key)
        return [message for message in messages if message.state is Delivery.QUEUED]

    def hints(self) -> Sequence[Hint]:
        hints = [Hint("send", "send", "green", key="enter")]
        if self._queued:
            hints.append(Hint("recall", "take back", key="↑"))
        hints.append(Hint("back", "cancel", key="esc"))
        return hints

    # Keys

    def key_up(self) -> None:
        self.do_recall()

    def do_recall(self) -> None:
        if self._queued:
            self.run_worker(self._recall(self._queued[-1]))

    async def _recall(self, message: MessageView) -> None:
        if await self._try_command(RecallMessage(id=message.id)):
            field = self.query_one(Field)
            field.open("", f"{message.text} {field.value}".strip())

    def on_input_submitted(self) -> None:
        self.do_send()

    def do_send(self) -> None:
        text = self.query_one(Field).value
        if text.strip() and not self._is_sending:
            self._is_sending = True
            self.run_worker(self._send(text))

    async def _send(self, text: str) -> None:
        if await self._try_command(SendMessage(text=text, **self._session.address)):
            self.do_back()
        self._is_sending = False

    async def _try_command(self, command: Command[T]) -> bool:
        """Whether the hub took it. A refusal is shown on the screen."""
        self._error = ""
        try:
            await self.model.link.send(command)
        except UserError as error:
            self._error = str(error)
        self.sync()
        return not self._error
