"""The screen that leads the user through adding a phone channel."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from typing import ClassVar, NamedTuple

from rich.style import Style
from textual import events
from textual.app import ComposeResult

from sayso.phone import adding, guidance, qr_code
from sayso.phone.channel import Invitation
from sayso.phone.settings import PhoneSettings
from sayso.ui import terminal
from sayso.ui.render.lines import BLANK, Line, paragraph, wrap
from sayso.ui.screens.page import Page
from sayso.ui.settings.base import SettingsView
from sayso.ui.widgets.banner import Banner
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint

_CODE_STYLE = Style(color=f"color({qr_code.FOREGROUND})", bgcolor=f"color({qr_code.BACKGROUND})")
_SCROLL_KEYS = {"up": "up", "down": "down", "pageup": "page_up", "pagedown": "page_down"}


class Question(NamedTuple):
    """Something that the user must type or paste."""

    placeholder: str
    is_secret: bool = False


class _Stage(Enum):
    ASKING = auto()
    PAIRING = auto()
    TESTING = auto()
    DONE = auto()


class AddScreen(SettingsView, Page):
    """A subclass names the service and its questions, and makes settings of the answers in `pair`."""

    label: ClassVar[str]  # its row in the list
    summary: ClassVar[str]
    kind: ClassVar[type[PhoneSettings]]
    guide: ClassVar[guidance.Guide]
    questions: ClassVar[Sequence[Question]] = ()

    def __init__(self) -> None:
        super().__init__()
        self.heading = self.label
        self._stage = _Stage.ASKING
        self._answers: list[str] = []
        self._invitation: Invitation | None = None
        self._added: adding.Added | None = None
        self._error = ""

    async def pair(self, *answers: str) -> PhoneSettings:
        raise NotImplementedError

    def last_step(self, settings: PhoneSettings) -> Invitation | None:
        """What is left to do on the phone once the channel is saved."""
        return None

    def compose(self) -> ComposeResult:
        *above, hints = super().compose()
        yield from above
        yield Banner(is_typing=lambda: self.is_typing, hosts=False)
        yield Field()
        yield hints

    def on_mount(self) -> None:
        self.ask()

    # Drawing

    def lines(self, width: int) -> Iterator[Line]:
        muted = self.model.palette.style("muted")
        if self._stage is _Stage.ASKING:
            yield from self._introduction()
        elif self._added:
            yield from self._outcome(self._added, width)
        elif self._invitation:
            yield from self._invitation_lines(self._invitation, width)
        elif self._stage is _Stage.PAIRING:
            yield from paragraph("Connecting…", muted)
        else:
            yield from paragraph("Sending a test message…", muted)

    def _introduction(self) -> Iterator[Line]:
        style = self.model.palette.style
        if self._error:
            yield from paragraph(self._error, style("red"))
            yield BLANK
        yield from paragraph(self.guide.disclosure, style("amber"))
        if not self.kind.is_tried:
            yield from paragraph(f"{guidance.NOT_TRIED.capitalize()}.", style("muted"))
        yield BLANK
        yield from paragraph(self.guide.steps)

    def _outcome(self, added: adding.Added, width: int) -> Iterator[Line]:
        style = self.model.palette.style
        lines = [*paragraph(f"Saved as {added.name}. {guidance.when_sent(added.settings)}", style("green"))]
        if added.failure:
            lines += paragraph(f"The test message failed: {added.failure}", style("red"))
        else:
            lines += paragraph("A test message was sent.")
        if self._invitation:
            yield from self._invitation_lines(self._invitation, width, above=lines)
        else:
            yield from lines

    def _invitation_lines(
        self, invitation: Invitation, width: int, above: Sequence[Line] = ()
    ) -> Iterator[Line]:
        """The code is drawn only if all of it is in view without scrolling."""
        style = self.model.palette.style
        words = [*above, *paragraph(invitation.instruction, style("text", bold=True))]
        room = self.query_one(Document).size.height - sum(len(list(wrap(line, width))) for line in words)
        code = qr_code.rows(invitation.link, width, room)
        yield from words
        if terminal.has_unicode():
            yield from (Line([(row, _CODE_STYLE)]) for row in code)
        yield from paragraph(invitation.link, style("cyan"))
        if terminal.has_unicode() and not code:
            yield BLANK
            yield from paragraph("A larger pane would show a QR code.", style("muted"))

    def on_resize(self) -> None:
        # The document lays itself out again only for another width, and the code needs height too.
        self.call_after_refresh(self.sync)

    def hints(self) -> Sequence[Hint]:
        if self.is_typing:
            return [Hint("switch", "go on", "green", key="enter"), Hint("back", "cancel", key="esc")]
        if self._stage is _Stage.ASKING:
            return [Hint("switch", "go on", "green"), Hint("back", "cancel")]
        if self._stage is _Stage.PAIRING:
            return [Hint("back", "cancel")]
        return [Hint("back")]

    def _enter(self, stage: _Stage, invitation: Invitation | None = None) -> None:
        self._stage = stage
        self._invitation = invitation
        if self.is_attached and self.app.is_running:
            self.query_one(Document).show_top()
            self.shell.sync()

    # Asking

    def ask(self, value: str = "") -> None:
        """Open the field for the next question, if there is one."""
        if len(self._answers) < len(self.questions):
            question = self.questions[len(self._answers)]
            field = self.query_one(Field)
            field.password = question.is_secret
            field.open(question.placeholder, value)

    def show_error(self, error: Exception) -> None:
        self._error = str(error)
        self._enter(_Stage.ASKING)

    def action_of(self, event: events.Key) -> str | None:
        if self.is_typing and event.key in _SCROLL_KEYS:
            return _SCROLL_KEYS[event.key]
        return super().action_of(event)

    def on_input_submitted(self) -> None:
        self.do_switch()

    def do_switch(self) -> None:
        if self.is_typing:
            self.take_answer(self.query_one(Field).value.strip())
        elif self._stage is _Stage.ASKING:
            self.start(self.pair)

    def take_answer(self, answer: str) -> None:
        if not answer:
            return
        self._answers.append(answer)
        if len(self._answers) < len(self.questions):
            self.ask()
        else:
            self.start(partial(self.pair, *self._answers))

    # Pairing

    def start(self, pair: Callable[[], Awaitable[PhoneSettings]]) -> None:
        self.query_one(Field).close()
        self._enter(_Stage.PAIRING)
        self.run_worker(self._pair(pair))

    def invite(self, invitation: Invitation) -> None:
        self._enter(_Stage.PAIRING, invitation)

    async def _pair(self, pair: Callable[[], Awaitable[PhoneSettings]]) -> None:
        try:
            with self.surviving_upgrade():
                self.run_write(self._save_and_test(await pair()))
        except adding.FAILURES as error:
            self._start_again(error)

    async def _save_and_test(self, settings: PhoneSettings) -> None:
        """It goes on if the user leaves the screen."""
        self._enter(_Stage.TESTING)
        shell = self.shell
        try:
            with self.surviving_upgrade():
                self._added = await adding.save_and_test(settings)
                self._enter(_Stage.DONE, self.last_step(settings))
        except adding.FAILURES as error:
            if self.is_attached:
                self._start_again(error)
            else:
                shell.say(str(error), error=True)

    def _start_again(self, error: Exception) -> None:
        self._answers = []
        self.ask()
        self.show_error(error)
