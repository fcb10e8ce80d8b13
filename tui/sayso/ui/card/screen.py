"""The card: one screen over the queue of requests. An answer names the request that was on screen."""

import anyio
from textual import events

from sayso.config.keymap import BINDINGS
from sayso.core.request import Outcome
from sayso.protocol.commands import GetRequest, Release
from sayso.protocol.snapshot import EndingView, RequestView
from sayso.protocol.wire import UserError
from sayso.ui.card.display import CardDisplay
from sayso.ui.card.forms import form_for
from sayso.ui.card.forms.base import GUARDED, AnswerCommand, Form
from sayso.ui.card.forms.tool import ToolForm
from sayso.ui.clock import Timer
from sayso.ui.key_guard import TYPING_PAUSE
from sayso.ui.screens.base import key_name
from sayso.ui.widgets.document import Document

# How long a card says that its request has ended elsewhere.
ENDING_DURATION = 2.0
_ENDING_RECHECK_INTERVAL = 0.25
_BODY_TIMEOUT = 0.05
_TIMER_MARGIN = 0.01
_OPTION_KEYS = tuple("123456789")
_TYPING_IGNORED = "Typing is ignored here."


class CardScreen(CardDisplay):
    """Walks the queue, and turns keys into answers."""

    SCOPE = "card"

    def __init__(self, request: RequestView) -> None:
        super().__init__(request)
        self._is_answered = False
        self._body_loaded = anyio.Event()
        self._ending_timer: Timer | None = None

    async def on_mount(self) -> None:
        self._present(self.request)
        # A body that comes quickly is drawn with the frame, and not after it.
        with anyio.move_on_after(_BODY_TIMEOUT):
            await self._body_loaded.wait()

    @property
    def _is_open(self) -> bool:
        return self._ending is None and not self._is_answered

    # The queue

    def sync(self) -> None:
        self.model.mark_requests_presented()
        if current := self.model.request(self.request.id):
            self.request = current
        elif self._ending is None:
            self._end()
        self._redraw_around_body()

    def _present(self, request: RequestView) -> None:
        self._forms = {key: form for key, form in self._forms.items() if self.model.request(key)}
        self.request = request
        self._ending = None
        self._is_answered = False
        self.disarm()
        self._close_entry()
        if form := self._form:
            self.show_form(form)
        else:
            self.run_worker(self._load(), exclusive=True)

    async def _load(self, edited: str | None = None) -> None:
        request_id = self.request.id
        try:
            detail = await self.model.link.send(GetRequest(id=request_id, command=edited))
        except UserError as error:
            if request_id == self.request.id:
                self.remark(str(error))
                self.arm()
            return
        if request_id != self.request.id or self._ending:
            return
        form = form_for(self, detail) if edited is None else ToolForm(self, detail, edited)
        if self._form:
            # Esc leads to the agent's own command, however many edits there were.
            form.parent = self._form.parent or self._form
        self.show_form(form)
        self._body_loaded.set()

    def _end(self) -> None:
        if self._is_answered and self.is_active:
            self._advance()
            return
        # The ending takes the form's place for a while, so that a late key cannot hit the next request.
        self._ending = self._find_ending()
        self.model.guard.lose_attention()
        self._close_entry()
        self._leave_ending_after(ENDING_DURATION)

    def _find_ending(self) -> EndingView:
        for ending in self.model.snapshot.endings:
            if ending.id == self.request.id:
                return ending
        return EndingView(self.request.id, Outcome.HANDED_BACK, by="sayso", why="it is no longer open")

    def _leave_ending_after(self, delay: float) -> None:
        if self._ending_timer:
            self._ending_timer.cancel()
        self._ending_timer = self.call_after(delay, self._leave_ending)

    def _leave_ending(self) -> None:
        if self._ending is None:
            return
        keys_have_stopped = self.model.guard.quiet_for(self.model.clock.now()) >= TYPING_PAUSE
        if keys_have_stopped and self.is_active:
            self._advance()
        else:
            self._leave_ending_after(_ENDING_RECHECK_INTERVAL)

    def _advance(self) -> None:
        """Show the next request, or after the last the first. Close if none is left."""
        current = self.model.request(self.request.id)
        others = [request for request in self.model.snapshot.requests if request.id != self.request.id]
        later = [request for request in others if request.opened > self.request.opened]
        if later:
            self._present(later[0])
        elif others:
            self._present(others[0])
        elif current is None:
            self.close()
        elif self._ending:
            self._present(current)  # it only seemed to end, while its link was down

    # What forms ask for

    def show_form(self, form: Form, *, from_top: bool = True) -> None:
        super().show_form(form, from_top=from_top)
        self.repeating = ""
        self.note_change()

    def answer(self, command: AnswerCommand) -> None:
        self._is_answered = True
        self.app.run_worker(self._send(command), group="answers")

    async def _send(self, command: AnswerCommand) -> None:
        try:
            await self.model.link.send(command)
        except UserError as error:
            if command.id == self.request.id and self.is_active:
                self._is_answered = False
                self.remark(str(error))
            else:
                self.shell.say(str(error), error=True)

    def edit_command(self, command: str) -> None:
        def preview(edited: str) -> None:
            if edited != command:
                self.disarm()
                self.run_worker(self._load(edited), exclusive=True)

        self._open_editor(command, preview)

    # Keys that are no action: options' numbers, and stray typing

    def on_key(self, event: events.Key) -> None:
        """Textual calls this first, and then `View.on_key`, which runs the key's action."""
        if self.is_typing or not event.is_printable:
            return
        key = key_name(event)
        if self._has_options and key in _OPTION_KEYS:
            if not self.model.guard.is_amid_typing(event.time):
                self._choose(_OPTION_KEYS.index(key))
        elif not self._has_action(key):
            self._note_typing(event.time)

    def on_document_chosen(self, event: Document.Chosen) -> None:
        self._choose(event.index)

    @property
    def _has_options(self) -> bool:
        return self._form is not None and self._form.has_options

    def _has_action(self, key: str) -> bool:
        action = self.model.keymap.action(self.SCOPE, key)
        if not action:
            return False
        return hasattr(self, f"do_{action}") or hasattr(self._form, f"do_{action}")

    def _choose(self, index: int) -> None:
        if self._form is None or self.is_typing:
            return
        if self.armed:
            self._form.choose(index)
        else:
            self.ignore()

    def _note_typing(self, at: float) -> None:
        self.model.guard.note_typing(at)
        self.repeating = ""
        if self._form:
            self._form.confirming = ""
            self.remark(_TYPING_IGNORED)
            self.call_after(TYPING_PAUSE + _TIMER_MARGIN, self._clear_typing_remark)

    def _clear_typing_remark(self) -> None:
        if self._remark == _TYPING_IGNORED and not self.model.guard.is_amid_typing(self.model.clock.now()):
            self.remark("")

    # Actions

    def accepts(self, at: float) -> bool:
        return self._is_open and super().accepts(at)

    def ignore(self) -> None:
        if self._is_open and self._remark != _TYPING_IGNORED:
            super().ignore()

    def perform(self, action: str, key: events.Key | None) -> None:
        if key and key.is_printable and self.model.guard.is_amid_typing(key.time):
            return
        if action in GUARDED:
            self._perform_guarded(action, key)
        else:
            self._perform_unguarded(action, key)

    def _perform_guarded(self, action: str, key: events.Key | None) -> None:
        for hint in self._offered():
            if hint.action == action:
                self.guard(key, hint.text, lambda: self._decide(action))
                return

    def _decide(self, action: str) -> None:
        # Checked again, since the form may have turned a page while the key was pending.
        if not any(hint.action == action for hint in self._offered()):
            return
        if BINDINGS[action].allows and (why := self._why_unreadable):
            self.remark(why)
            return
        self.model.guard.note_attention(self.model.clock.now())
        if self._form:
            with self.surviving_upgrade():
                getattr(self._form, f"do_{action}")()
        else:
            self.answer(Release(id=self.request.id))
        if self._is_open:
            self.note_change()  # it asks for a second press, or for text

    def _perform_unguarded(self, action: str, key: events.Key | None) -> None:
        position_before = self._reading_position()
        form_method = getattr(self._form, f"do_{action}", None)
        scrolls = action in ("up", "down") and not self._has_options
        if scrolls or form_method is None:
            super().perform(action, key)
        elif self.armed:
            form_method()
        else:
            self.ignore()
        if key and key.is_printable:
            self.model.guard.lose_attention()  # a letter that scrolls may as well begin a word
        elif self._reading_position() != position_before:
            self.model.guard.note_attention(self.model.clock.now())

    def _reading_position(self) -> tuple[str, int]:
        return self.request.id, self.query_one(Document).scroll_offset.y

    def on_input_submitted(self) -> None:
        self.do_submit()

    def on_editor_done(self) -> None:
        self.do_submit()

    def do_submit(self) -> None:
        if self.armed:
            self._submit_entry()

    def do_go(self) -> None:
        self.shell.go_to(self.request.session_key, self.request.place)

    def do_next(self) -> None:
        self._advance()

    def do_back(self) -> None:
        if self.is_typing:
            self._close_entry()
        elif self._form and self._form.parent:
            self.show_form(self._form.parent)
        else:
            self.close()
