"""The card: one screen over the queue of requests. An answer names the request that was on screen."""

from collections.abc import Callable

from textual import events

from sayso.config.keymap import BINDINGS
from sayso.protocol.commands import Release
from sayso.protocol.snapshot import RequestView
from sayso.protocol.wire import UserError
from sayso.ui.card.forms.base import AnswerCommand, Form
from sayso.ui.card.queue import NUMBER_KEYS
from sayso.ui.card.walking import WalkingCard
from sayso.ui.key_guard import DOUBLED, TYPING, Stroke
from sayso.ui.screens.base import key_name
from sayso.ui.screens.guarded import pending_remark
from sayso.ui.widgets.document import Document

_ENDED = "Key ignored: this request has ended."
_SET_ASIDE = "Key ignored: this card is closing."
_NOT_OFFERED = "Key ignored: this card does not take it."


class CardScreen(WalkingCard):
    """Turns keys into answers.

    The next request shows at once, and the answer goes out after the guard's pause. If another key comes
    first, the card goes back.
    """

    SCOPE = "card"

    def __init__(self, request: RequestView, *, is_asked_for: bool) -> None:
        super().__init__(request, is_asked_for=is_asked_for)
        self._enter_is_next = False  # a hasty reason has had its first Enter

    # What a key means

    def stroke_of(self, event: events.Key) -> Stroke:
        if self.is_typing:
            is_second_enter = self._enter_is_next and event.key == "enter"
            return Stroke.ANSWER if is_second_enter and not self._editor else Stroke.OTHER
        if key_name(event) in NUMBER_KEYS:
            return Stroke.OTHER
        action = self.action_of(event)
        kind = self._form or Form
        if action in kind.ANSWERS:
            return Stroke.ANSWER
        if action in kind.OPENERS and self._label_of(action):
            return Stroke.OPEN
        has_effect = hasattr(self, f"do_{action}") or hasattr(self._form, f"do_{action}")
        if event.is_printable and (action in kind.OPENERS or not has_effect):
            return Stroke.TEXT
        stroke = super().stroke_of(event)
        return Stroke.OTHER if stroke is Stroke.OPEN else stroke  # no answer may come right after it

    def _label_of(self, action: str) -> str:
        """Empty unless the card offers the action now."""
        return next((hint.text for hint in self._offered() if hint.action == action), "")

    def on_key(self, event: events.Key) -> None:
        """Textual calls this first, and then `View.on_key`, which runs the key's action."""
        guard = self.model.guard
        if self.is_typing or not event.is_printable:
            return
        if guard.state is TYPING:
            self._note_typing()
        elif key_name(event) in NUMBER_KEYS and not guard.has_cancelled:
            self._choose(NUMBER_KEYS.index(key_name(event)))

    def _note_typing(self) -> None:
        self.repeating = ""
        if self._form:
            self._form.note_typing()
        self.ignore()

    def on_document_chosen(self, event: Document.Chosen) -> None:
        if not self.click_cancels() and not self.is_typing:
            self._choose(event.index)

    def _choose(self, index: int) -> None:
        """An option, or on a card that has none, a request of the queue."""
        if self._form and self._form.has_options and self.armed:
            self._form.choose(index)
        elif self._has_options or not self.armed:
            self.ignore()
        elif index < len(self._queue):
            self._go_to_request(self._queue[index])
        else:
            self.remark(_NOT_OFFERED)

    def accepts(self, at: float) -> bool:
        return self._is_open and super().accepts(at)

    def ignore(self) -> None:
        if self._ending:
            self.remark(_ENDED)
        elif self._is_set_aside:
            self.remark(_SET_ASIDE)
        else:
            super().ignore()

    def perform(self, action: str, key: events.Key | None) -> None:
        guard = self.model.guard
        if key and guard.state is DOUBLED and self._unsent:
            return  # the first half was the answer, and this one must not reach the next request
        kind = self._form or Form
        if action in kind.ANSWERS:
            self._perform_answer(action, key)
        elif action in kind.OPENERS:
            self._open(action, key)
        else:
            self._perform_other(action, key)

    def _open(self, action: str, key: events.Key | None) -> None:
        if not (self._is_open and self._label_of(action)):
            self.ignore()
            return
        if key is None:
            self.model.guard.press("click", Stroke.OPEN, self.model.clock.now())
        with self.surviving_upgrade():
            getattr(self._form, f"do_{action}")()

    def _perform_other(self, action: str, key: events.Key | None) -> None:
        form_method = getattr(self._form, f"do_{action}", None)
        scrolls = action in ("up", "down") and not self._has_options
        if action == "pick" and form_method is None and self._is_open:
            self.remark(f"Enter never allows. Press {self.model.keymap.shown('allow')} for that.")
        elif scrolls or form_method is None:
            super().perform(action, key)
        elif self.armed:
            form_method()
        else:
            self.ignore()

    # Answering

    def _perform_answer(self, action: str, key: events.Key | None) -> None:
        label = self._label_of(action)
        name = key_name(key) if key else ""
        if self._form and not label:
            self.remark(_NOT_OFFERED)
        elif not self.takes(key, label):
            return
        elif BINDINGS[action].allows and (why := self._why_unreadable):
            self.remark(why)
        elif self._form:
            self._decide(getattr(self._form, f"do_{action}"), label, name)
        elif action == "hand_back":
            self._decide(lambda: self.answer(Release(id=self.request.id)), label, name)

    def show_form(self, form: Form, *, from_top: bool = True) -> None:
        self.repeating = ""
        super().show_form(form, from_top=from_top)

    def _decide(self, act: Callable[[], None], label: str, key: str) -> None:
        """With no key, as for a click, there is no pause to wait for."""
        request = self.request
        form = self._form
        act()
        remark = ""
        if self._unsent:
            self._answered.add(request.id)
            remark = pending_remark(label)
            if following := self._next_request(with_kept=self._is_walked_by_user):
                self._present(following, is_asked_for=True)
                remark = f"Last card: {label}… any key cancels"
        else:
            self.note_change()  # it asks for a second press
        if key:
            self.hold_answer(
                key, remark, lambda: self._send_answer(request), lambda: self._take_back(request, form)
            )
        else:
            self._send_answer(request)

    def _take_back(self, request: RequestView, form: Form | None) -> None:
        self._unsent = None
        self._answered.discard(request.id)
        if form:
            form.confirming = ""
        self._go_to_request(request)

    def _send_answer(self, request: RequestView) -> None:
        if command := self._unsent:
            self._unsent = None
            self.app.run_worker(self._send(command, request), group="answers")

    async def _send(self, command: AnswerCommand, request: RequestView) -> None:
        try:
            await self.model.link.send(command)
        except UserError as error:
            self._answered.discard(command.id)
            if command.id == self.request.id and self.is_active:
                self.remark(str(error))
            else:
                self.shell.say(f"Your answer to {request.project} was not taken: {error}", error=True)

    # Text

    def on_input_changed(self) -> None:
        self._enter_is_next = False

    def on_input_submitted(self) -> None:
        entry = self._entry
        guard = self.model.guard
        if not (entry and entry.is_answer and guard.is_form_hasty):
            self.do_submit()
        elif not self._enter_is_next:
            # "run any tests" and Enter, typed into the wrong pane, gets as far as this.
            self._enter_is_next = True
            self.remark(f"Press Enter again to {entry.verb}.")
        elif guard.may_answer and self.armed:
            self._enter_is_next = False
            self._decide(self._submit_entry, entry.verb, "enter")
        else:
            self.ignore()

    def on_editor_done(self) -> None:
        guard = self.model.guard
        if guard.is_form_hasty and not (guard.follows_a_pause() or self._enter_is_next):
            # Or a sentence would end up in the command, and a later key would allow that.
            self._enter_is_next = True
            self.remark("Press Enter again to keep the edit.")
        else:
            self._enter_is_next = False
            self.do_submit()

    def on_text_area_changed(self) -> None:
        self._enter_is_next = False

    def do_submit(self) -> None:
        if self._entry is None:
            return
        if not self._entry.is_answer:
            self._submit_entry()
        elif self.armed:
            self._decide(self._submit_entry, self._entry.verb, "")
        else:
            self.ignore()

    # Leaving

    def do_go(self) -> None:
        self.shell.go_to(self.request.session_key, self.request.place)

    def do_back(self) -> None:
        self._enter_is_next = False
        if self.is_typing:
            self._close_entry()
        elif self._form and self._form.parent:
            self.show_form(self._form.parent)
        else:
            self.close()
