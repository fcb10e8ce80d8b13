"""The card: one modal over the queue of requests. An answer names the request that was on screen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import anyio
from rich.text import Text
from textual import events
from textual.app import ComposeResult

from sayso.config.keymap import BINDINGS
from sayso.core.request import Outcome
from sayso.protocol.commands import Allow, Deny, GetRequest, Release
from sayso.protocol.snapshot import EndingView, RequestView
from sayso.protocol.wire import UserError
from sayso.ui.card import card_text
from sayso.ui.card.forms import form_for
from sayso.ui.card.forms.base import GUARDED, HAND_BACK, Form
from sayso.ui.card.forms.tool import ToolForm
from sayso.ui.clock import Timer
from sayso.ui.key_guard import TYPING_PAUSE
from sayso.ui.render.lines import BLANK, Line
from sayso.ui.screens.base import key_name
from sayso.ui.screens.guarded import GuardedView
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.frame import Frame
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.text_block import TextBlock

if TYPE_CHECKING:
    from sayso.ui.widgets.editor import Editor

NOTICE_FOR = 2.0
_BODY_WITHIN = 0.05
_TYPING = "Typing is ignored here."
_TOO_SMALL = "Too small to read"
# Below these heights the card drops its padding, and then all but one row of its head, foot and keys.
_SHORT = 18
_TINY = 13
_NARROWEST = 16
_EDITOR_ROWS = 6


class CardScreen(GuardedView):
    SCOPE = "card"
    VERTICAL_BREAKPOINTS = [(0, "short"), (_SHORT, "tall")]  # noqa: RUF012

    def __init__(self, request: RequestView) -> None:
        super().__init__()
        self.request = request
        # Kept by request, so that a half-made answer survives a look at the next one.
        self._forms: dict[str, Form] = {}
        self._ended: EndingView | None = None
        self._answered = False
        self._has_body = anyio.Event()
        self._timer: Timer | None = None
        self._entry: tuple[str, Callable[[str], None]] | None = None
        self._editor: Editor | None = None

    def compose(self) -> ComposeResult:
        with Frame():
            yield TextBlock(self._head, id="head")
            yield Document(self._body)
            yield TextBlock(self._foot, id="foot")
            yield Field()
            yield Hints(self.hints)

    async def on_mount(self) -> None:
        self._present(self.request)
        # A body that comes quickly is drawn with the frame, and not after it.
        with anyio.move_on_after(_BODY_WITHIN):
            await self._has_body.wait()

    def on_screen_resume(self) -> None:
        if self._shown_at is not None:
            self.arm()

    def on_resize(self) -> None:
        if self._remark == _TOO_SMALL:
            self._remark = ""
        self._redraw()

    @property
    def _is_tiny(self) -> bool:
        return self.app.size.height < _TINY

    @property
    def _form(self) -> Form | None:
        return None if self._ended else self._forms.get(self.request.id)

    # The queue

    def _present(self, request: RequestView) -> None:
        self._forms = {key: form for key, form in self._forms.items() if self.model.request(key)}
        self.request, self._ended, self._answered, self._shown_at = request, None, False, None
        self._close_entry()
        if form := self._form:
            self.show_form(form)
        else:
            self.run_worker(self._load(), exclusive=True)

    async def _load(self, edited: str | None = None) -> None:
        request_id = self.request.id
        try:
            detail = await self.model.link.send(GetRequest(id=request_id, command=edited))
        except UserError as refusal:
            self.remark(str(refusal))
            self.arm()
            return
        if request_id == self.request.id and self._ended is None:
            form = form_for(self, detail) if edited is None else ToolForm(self, detail, edited)
            form.parent = self._form and (self._form.parent or self._form)
            self.show_form(form)
            self._has_body.set()

    def _after(self, delay: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.call_after(delay, action)

    def accepts(self, at: float) -> bool:
        return self._ended is None and not self._answered and super().accepts(at)

    def sync(self) -> None:
        model = self.model
        model.mark_requests_presented()
        if current := model.request(self.request.id):
            self.request = current
        elif self._ended is None:
            self._end()
        self._draw()

    def _end(self) -> None:
        if self._answered and self.is_active:
            self._advance()
            return
        # An inert notice takes the card's place, so that a late key cannot hit the next one.
        gone = EndingView(self.request.id, Outcome.HANDED_BACK, "sayso", "it is no longer open")
        self._ended = next((end for end in self.model.snapshot.endings if end.id == self.request.id), gone)
        self.model.guard.lose_attention()
        self._close_entry()
        self._after(NOTICE_FOR, self._leave_notice)

    def _leave_notice(self) -> None:
        if self._ended is None:
            return
        if self.model.guard.quiet_for(self.model.clock.now()) < TYPING_PAUSE or not self.is_active:
            self._after(TYPING_PAUSE / 4, self._leave_notice)
        else:
            self._advance()

    def _advance(self) -> None:
        others = [request for request in self.model.snapshot.requests if request.id != self.request.id]
        later = [request for request in others if request.opened > self.request.opened]
        if others:
            self._present((later or others)[0])
        elif (back := self.model.request(self.request.id)) is None:
            self.close()
        elif self._ended:  # its link was down for a moment
            self._present(back)

    # What forms ask for

    def show_form(self, form: Form, *, fresh: bool = True) -> None:
        is_new = self._shown_at is None or form is not self._form
        self._forms[self.request.id], form.confirming, self._remark = form, "", ""
        body = self.query_one(Document)
        self._redraw()
        if fresh:
            body.scroll_home(animate=False, immediate=True)
        else:
            body.show_current()
        if is_new:
            self._shown_at = None
            self.call_after_refresh(self.arm)

    def answer(self, command: Allow | Deny | Release) -> None:
        self._answered = True
        self.app.run_worker(self._send(command), group="answers")

    async def _send(self, command: Allow | Deny | Release) -> None:
        try:
            await self.model.link.send(command)
        except UserError as refusal:
            if command.id == self.request.id and self.is_active:
                self._answered = False
                self.remark(str(refusal))
                self.sync()
            else:
                self.shell.say(str(refusal), error=True)

    def ask_text(self, prompt: str, verb: str, then: Callable[[str], None], value: str = "") -> None:
        self._entry, self._remark = (verb, then), ""
        self.query_one(Field).open(prompt, value)
        self._redraw()

    def edit_command(self, command: str) -> None:
        from sayso.ui.widgets.editor import Editor

        def preview(text: str) -> None:
            if text != command:
                self._shown_at = None
                self.run_worker(self._load(edited=text), exclusive=True)

        self._entry, self._remark, self._editor = ("done", preview), "", Editor(command)
        self._editor.styles.height = max(1, min(_EDITOR_ROWS, self.app.size.height - _TINY + 4))
        self.query_one(Frame).mount(self._editor, before=self.query_one(Field))
        self._redraw()

    def _close_entry(self) -> None:
        self.query_one(Field).close()
        if self._editor:
            self._editor.remove()
        self._entry, self._editor, self._remark = None, None, ""
        self._redraw()

    # Keys

    @property
    def is_typing(self) -> bool:
        return self._entry is not None

    def on_key(self, event: events.Key) -> None:
        if self.is_typing or not event.is_printable:
            return
        key = key_name(event)
        action = self.model.keymap.action(self.SCOPE, key)
        if self._form and self._form.has_options and len(key) == 1 and key in "123456789":
            if not self.model.guard.is_amid_typing(event.time):
                self._choose(int(key) - 1)
        elif not (action and any(hasattr(each, f"do_{action}") for each in (self, self._form))):
            self._note_typing(event.time)

    def _note_typing(self, at: float) -> None:
        def over() -> None:
            if self._remark == _TYPING and not self.model.guard.is_amid_typing(self.model.clock.now()):
                self.remark("")

        self.model.guard.note_typing(at)
        if self._form:
            self._form.confirming = ""
            self.remark(_TYPING)
            self.call_after(TYPING_PAUSE + 0.01, over)

    def on_document_chosen(self, event: Document.Chosen) -> None:
        self._choose(event.index)

    def _choose(self, index: int) -> None:
        if self._form and not self.is_typing:
            self._form.choose(index) if self.armed else self.ignore()

    def perform(self, action: str, key: events.Key | None) -> None:
        guard, body = self.model.guard, self.query_one(Document)
        is_letter = key is not None and key.is_printable
        if key and is_letter and guard.is_amid_typing(key.time):
            return
        place = self.request.id, body.scroll_offset.y
        if action in GUARDED:
            if hint := next((hint for hint in self._offered() if hint.action == action), None):
                self.guard(key, hint.label or BINDINGS[action].label, lambda: self._decide(action))
            return
        scrolls = action in ("up", "down") and not (self._form and self._form.has_options)
        if scrolls or not hasattr(self._form, f"do_{action}"):
            super().perform(action, key)
        elif self.armed:
            getattr(self._form, f"do_{action}")()
        else:
            self.ignore()
        # A letter that scrolls may as well begin a word.
        if is_letter:
            guard.lose_attention()
        elif place != (self.request.id, body.scroll_offset.y):
            guard.note_attention(self.model.clock.now())

    def _decide(self, action: str) -> None:
        if action not in (hint.action for hint in self._offered()):
            return
        if BINDINGS[action].allows and not self._is_readable:
            self.remark(_TOO_SMALL)
            return
        self.model.guard.note_attention(self.model.clock.now())
        if self._form:
            getattr(self._form, f"do_{action}")()
        else:
            self.answer(Release(id=self.request.id))

    @property
    def _is_readable(self) -> bool:
        """Whether some of the body is on screen, and under it the count of what is not."""
        room = self.query_one(Frame).content_region.intersection(self.region)
        shown = self.query_one(Document).region, self.query_one("#foot").region
        return room.width >= _NARROWEST and all(region and room.contains_region(region) for region in shown)

    def ignore(self) -> None:
        if self._ended is None and not self._answered and self._remark != _TYPING:
            super().ignore()

    def on_input_submitted(self) -> None:
        self.do_submit()

    def on_editor_done(self) -> None:
        self.do_submit()

    def do_submit(self) -> None:
        if self._entry and self.armed:
            then, text = self._entry[1], self._editor.text if self._editor else self.query_one(Field).value
            self._close_entry()
            then(text)

    def do_go(self) -> None:
        self.shell.go_to(self.request.session_key)

    def do_next(self) -> None:
        self._advance()

    def do_back(self) -> None:
        if self.is_typing:
            self._close_entry()
        elif self._form and self._form.parent:
            self.show_form(self._form.parent)
        else:
            self.close()

    # Drawing

    def _redraw(self) -> None:
        self.query_one(Document).repaint()
        self.query_one(Frame).refresh(layout=True)
        self._draw()

    def _draw(self) -> None:
        frame, form = self.query_one(Frame), self._form
        frame.set_class(self._ended is not None, "ended")
        frame.set_class(bool(form and form.detail.risks), "risky")
        title, status = card_text.labels(self.request, self.model)
        frame.label(title, Text(_TOO_SMALL) if self._remark == _TOO_SMALL else status)
        super().sync()

    def on_document_moved(self) -> None:
        self.query_one("#foot", TextBlock).repaint()

    def _head(self, width: int) -> Iterator[Line]:
        yield card_text.heading(self.request, self._ended, self.model, width)
        if not (self._ended or self._is_tiny):
            yield from card_text.about(self.request, self.model, width)

    def _body(self, width: int) -> Iterable[Line]:
        if self._ended:
            return card_text.notice(self.request, self._ended, self.model, width)
        if self._editor or not self._form:
            return [BLANK] * (self._editor is None)
        about = card_text.about(self.request, self.model, width) if self._is_tiny else ()
        return chain(self._form.lines(width), about)

    def _foot(self, width: int) -> Iterator[Line]:
        return card_text.foot(self._remark, self.query_one(Document), self.model, width, brief=self._is_tiny)

    def _offered(self) -> Sequence[Hint]:
        if self._entry:
            return ()
        # With no body to read, handing back is the only answer.
        return (
            self._form.hints()
            if self._form
            else [HAND_BACK] * (self._shown_at is not None and not self._ended)
        )

    def hints(self) -> Sequence[Hint]:
        if self._entry:
            newline = [Hint("", "new line", key="ctrl+j")] * (self._editor is not None and not self._is_tiny)
            return [Hint("submit", self._entry[0], key="enter"), *newline, Hint("back", "cancel", key="esc")]
        offered = [hint if self.armed else replace(hint, colour="line") for hint in self._offered()]
        if self._form and self._form.parent:
            leave = [Hint("back")]
        else:
            others = any(request.id != self.request.id for request in self.model.snapshot.requests)
            leave = [Hint("go"), Hint("next", colour="blue" if others else "line"), Hint("back", "board")]
        if self._is_tiny:
            return card_text.fitting([*offered, *leave], self.model, self.query_one(Hints).size.width)
        return [*offered, *leave]
