"""What a card shows: a request's form or how it ended, between a head, a foot and the keys."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult

from sayso.protocol.snapshot import EndingView, RequestView
from sayso.ui.card import text
from sayso.ui.card.forms.base import HAND_BACK, Form
from sayso.ui.render.lines import BLANK, Line
from sayso.ui.screens.guarded import GuardedView
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.frame import Frame
from sayso.ui.widgets.hints import Hint, Hints, fit_in_one_row
from sayso.ui.widgets.text_block import TextBlock

if TYPE_CHECKING:
    from sayso.ui.widgets.editor import Editor

TOO_SMALL = "Too small to read"
_STILL_DRAWING = "Still drawing. Try again in a moment."
# Below these heights the card drops its padding, and then all but one row of its head, foot and keys.
_TALL_HEIGHT = 18
_TINY_HEIGHT = 13
_MIN_READABLE_WIDTH = 16
_MAX_EDITOR_ROWS = 6
_ROWS_AROUND_EDITOR = 9


@dataclass(frozen=True, slots=True)
class _TextEntry:
    """What Enter does with the text in the field, or in the editor if there is one."""

    verb: str
    on_submit: Callable[[str], None]
    editor: "Editor | None" = None


class CardDisplay(GuardedView):
    """Draws one request. `CardScreen` adds the queue and the keys."""

    VERTICAL_BREAKPOINTS = [(0, "short"), (_TALL_HEIGHT, "tall")]  # noqa: RUF012

    def __init__(self, request: RequestView) -> None:
        super().__init__()
        self.request = request
        # Kept by request, so that a half-made answer survives a look at the next one.
        self._forms: dict[str, Form] = {}
        self._ending: EndingView | None = None
        self._entry: _TextEntry | None = None
        self._was_tiny = False  # when the body was last laid out

    def compose(self) -> ComposeResult:
        with Frame():
            yield TextBlock(self._head, id="head")
            yield Document(self._body)
            yield TextBlock(self._foot, id="foot")
            yield Field()
            yield Hints(self.hints)

    def on_resize(self) -> None:
        if self._remark == TOO_SMALL:
            self._remark = ""
        # The body follows a change of width by itself.
        if self._was_tiny != self._is_tiny:
            self.query_one(Document).repaint()
        self.query_one(Frame).refresh(layout=True)
        self._redraw_around_body()

    def on_unmount(self) -> None:
        self._forms.clear()  # Textual's caches may keep the screen for a long time

    def on_document_moved(self) -> None:
        if self._remark == _STILL_DRAWING and self.query_one(Document).is_drawn:
            self._remark = ""
        self.query_one("#foot", TextBlock).repaint()

    @property
    def _form(self) -> Form | None:
        return None if self._ending else self._forms.get(self.request.id)

    @property
    def _is_tiny(self) -> bool:
        return self.app.size.height < _TINY_HEIGHT

    @property
    def _is_readable(self) -> bool:
        """Whether some of the body is on screen, and under it the count of what is not."""
        room = self.query_one(Frame).content_region.intersection(self.region)
        needed = (self.query_one(Document).region, self.query_one("#foot").region)
        is_on_screen = all(region and room.contains_region(region) for region in needed)
        return is_on_screen and room.width >= _MIN_READABLE_WIDTH

    @property
    def _why_unreadable(self) -> str:
        """Empty if the request can be read, and so allowed."""
        if not self._is_readable:
            return TOO_SMALL
        return "" if self.query_one(Document).is_drawn else _STILL_DRAWING

    def show_form(self, form: Form, *, from_top: bool = True) -> None:
        is_new = self._shown_at is None or form is not self._form
        self._forms[self.request.id] = form
        form.confirming = ""
        self._remark = ""
        body = self.query_one(Document)
        if from_top:
            body.show_top()  # first, since only the top of a body is drawn at once
        self._redraw_all()
        if not from_top:
            body.show_current()
        if is_new:
            self.disarm()
            self.call_after_refresh(self.arm)

    # Typing on the card

    @property
    def is_typing(self) -> bool:
        return self._entry is not None

    def ask_text(
        self, placeholder: str, verb: str, on_submit: Callable[[str], None], value: str = ""
    ) -> None:
        self.query_one(Field).open(placeholder, value)
        self._set_entry(_TextEntry(verb, on_submit))

    def _open_editor(self, command: str, on_submit: Callable[[str], None]) -> None:
        # Late, since Textual's TextArea is slow to import and few cards are edited.
        from sayso.ui.widgets.editor import Editor

        editor = Editor(command)
        editor.styles.height = max(1, min(_MAX_EDITOR_ROWS, self.app.size.height - _ROWS_AROUND_EDITOR))
        self.query_one(Frame).mount(editor, before=self.query_one(Field))
        self._set_entry(_TextEntry("done", on_submit, editor))

    def _submit_entry(self) -> None:
        if entry := self._entry:
            typed = entry.editor.text if entry.editor else self.query_one(Field).value
            self._close_entry()
            entry.on_submit(typed)

    def _close_entry(self) -> None:
        self.query_one(Field).close()
        if self._entry and self._entry.editor:
            self._entry.editor.remove()
        self._set_entry(None)

    def _set_entry(self, entry: _TextEntry | None) -> None:
        self._entry = entry
        self._remark = ""
        self._redraw_all()

    # Drawing

    def _redraw_all(self) -> None:
        self.query_one(Document).repaint()
        self.query_one(Frame).refresh(layout=True)
        self._redraw_around_body()

    def _forget_ended_forms(self) -> None:
        for request_id in list(self._forms):
            if request_id != self.request.id and not self.model.request(request_id):
                del self._forms[request_id]

    def _redraw_around_body(self) -> None:
        self._forget_ended_forms()
        frame = self.query_one(Frame)
        frame.set_class(self._ending is not None, "ended")
        frame.set_class(bool(self._form and self._form.detail.risks), "risky")
        if self._remark == TOO_SMALL:
            subtitle = Text(TOO_SMALL)  # the foot may be off screen
        else:
            subtitle = text.queue_position(self.request, self.model)
        frame.set_titles(text.title(self.request), subtitle)
        super().sync()

    def _head(self, width: int) -> Iterator[Line]:
        if self._ending:
            yield text.ending_heading(self._ending, self.model)
            return
        yield text.heading(self.request, self.model, width)
        if not self._is_tiny:
            yield from text.origin(self.request, self.model, width)

    def _body(self, width: int) -> Iterable[Line]:
        self._was_tiny = self._is_tiny
        if self._ending:
            return text.ending_body(self.request, self._ending, self.model, width)
        if self._entry and self._entry.editor:
            return []
        if self._form is None:
            return [BLANK]
        origin = text.origin(self.request, self.model, width) if self._is_tiny else ()
        return chain(self._form.lines(width), text.cut_from_head(self.request, self.model, width), origin)

    def _foot(self, width: int) -> Iterable[Line]:
        body = self.query_one(Document)
        if self._is_tiny:
            return [text.one_row_foot(self._remark, body, self.model, width)]
        return text.foot(self._remark, body, self.model, width)

    # The keys on show

    def hints(self) -> Sequence[Hint]:
        if self._entry:
            return self._entry_hints(self._entry)
        hints = list(self._offered())
        if not self.armed:
            hints = [replace(hint, colour="line") for hint in hints]
        hints += self._leaving_hints()
        if self._is_tiny:
            return fit_in_one_row(hints, self.model.keymap, self.query_one(Hints).size.width)
        return hints

    def _offered(self) -> Sequence[Hint]:
        """The actions that work on this request now."""
        if self._entry or self._ending:
            return []
        if self._form:
            return self._form.hints()
        # Shown with no form, its body could not be loaded. Handing back is then the only answer.
        return [] if self._shown_at is None else [HAND_BACK]

    def _entry_hints(self, entry: _TextEntry) -> list[Hint]:
        hints = [Hint("submit", entry.verb, key="enter")]
        if entry.editor and not self._is_tiny:
            hints.append(Hint("", "new line", key="ctrl+j"))
        hints.append(Hint("back", "cancel", key="esc"))
        return hints

    def _leaving_hints(self) -> list[Hint]:
        if self._form and self._form.parent:
            return [Hint("back")]
        has_others = any(request.id != self.request.id for request in self.model.snapshot.requests)
        return [Hint("go"), Hint("next", colour="blue" if has_others else "line"), Hint("back", "board")]
