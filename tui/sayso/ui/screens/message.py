"""Writing a message to a session, under the reply that it answers and the messages that wait."""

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
from sayso.ui.screens.detail import messages
from sayso.ui.screens.page import title_bar
from sayso.ui.widgets.banner import Banner
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.text_block import TextBlock

T = TypeVar("T")


class MessageScreen(View):
    def __init__(self, session: SessionView) -> None:
        super().__init__()
        self._session = session
        self._reply = self._error = ""
        self._sending = False

    def compose(self) -> ComposeResult:
        title = f"To {on_host(self._session.host, self._session.project)}"
        yield TextBlock(lambda width: [title_bar(title, [], width, self.model.palette)], id="title")
        yield Document(self._lines)
        yield Banner(lambda: True)
        yield Field()
        yield Hints(self.hints)

    def on_mount(self) -> None:
        self.query_one(Field).open("Sent once its turn has ended")
        self.run_worker(self._load())

    async def _load(self) -> None:
        try:
            self._reply = (await self.model.link.send(GetSession(**self._session.address))).reply
        except UserError as refusal:
            self._error = str(refusal)
        self.sync()

    def sync(self) -> None:
        super().sync()
        document = self.query_one(Document)
        document.repaint()
        document.scroll_end(animate=False)

    def _lines(self, width: int) -> Iterator[Line]:
        palette = self.model.palette
        yield from markdown.render(self._reply, width, palette) if self._reply else ()
        yield from [BLANK] * bool(self._reply)
        yield from messages(self._session.key, self.model)
        if self._error:
            yield from paragraph(f"Not sent: {self._error}.", palette.style("red"))

    @property
    def _queued(self) -> list[MessageView]:
        ours = (each for each in self.model.snapshot.messages if each.session_key == self._session.key)
        return [each for each in ours if each.state is Delivery.QUEUED]

    def hints(self) -> Sequence[Hint]:
        recall = [Hint("recall", "take back", key="↑")] * bool(self._queued)
        return [Hint("send", "send", "green", key="enter"), *recall, Hint("back", "cancel", key="esc")]

    def key_up(self) -> None:
        self.do_recall()

    def on_input_submitted(self) -> None:
        self.do_send()

    def do_recall(self) -> None:
        async def recall(message: MessageView) -> None:
            if await self._send(RecallMessage(id=message.id)):
                field.open("", f"{message.text} {field.value}".strip())

        field = self.query_one(Field)
        if self._queued:
            self.run_worker(recall(self._queued[-1]))

    def do_send(self) -> None:
        async def send() -> None:
            if await self._send(SendMessage(text=text, **self._session.address)):
                self.do_back()
            self._sending = False

        if (text := self.query_one(Field).value).strip() and not self._sending:
            self._sending = True
            self.run_worker(send())

    async def _send(self, command: Command[T]) -> bool:
        self._error = ""
        try:
            await self.model.link.send(command)
        except UserError as refusal:
            self._error = str(refusal)
        self.sync()
        return not self._error
