"""What every screen does: keys from the keymap, scrolling, and following the snapshot."""

from collections.abc import Coroutine, Sequence
from typing import ClassVar

from textual import events
from textual.screen import Screen

from sayso.ui.model import Model, ModelApp, app_of
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock

_FAR = 10**9


def key_name(event: events.Key) -> str:
    # The character, so that the config can say "?" and not "question_mark".
    return (event.character or "").strip() or event.key if event.is_printable else event.key


class View(Screen[None], inherit_bindings=False):
    """A key runs the method `do_<action>`, if the screen has one."""

    AUTO_FOCUS = ""
    SCOPE: ClassVar[str] = ""

    @property
    def shell(self) -> ModelApp:
        return app_of(self)

    @property
    def model(self) -> Model:
        return self.shell.model

    @property
    def is_typing(self) -> bool:
        return any(field.is_open for field in self.query(Field))

    @property
    def is_active(self) -> bool:
        # While the app quits, the top screen has already lost its widgets.
        return super().is_active and not self._pruning

    def _on_prune(self) -> None:
        # Textual would let them run on until the widgets that they draw on are gone.
        self.workers.cancel_node(self)

    def see_through(self, change: Coroutine[object, object, None]) -> None:
        """Run it as the app's, so that leaving the screen at once loses no change."""
        self.app.run_worker(change, group="writes")

    def hints(self) -> Sequence[Hint]:
        return [Hint("back")]

    def sync(self) -> None:
        """Catch up with the model. Only the top screen is asked to, so a covered one costs nothing."""
        for painted in self.query(TextBlock):
            painted.repaint()

    def on_compose(self) -> None:
        # Textual sets these after the first layout, so the second would move what is being read.
        for size, breakpoints in zip(
            self.app.size, (self.app.HORIZONTAL_BREAKPOINTS, self.VERTICAL_BREAKPOINTS), strict=True
        ):
            self.add_class(*self._get_breakpoint_classes(size, breakpoints or []))

    def on_screen_resume(self) -> None:
        self.sync()

    def on_key(self, event: events.Key) -> None:
        if self.is_typing:
            action = "back" if event.key == "escape" else None
        else:
            action = self.model.keymap.action(self.SCOPE, key_name(event))
        if action and self.is_active:
            event.stop()
            self.perform(action, event)

    def on_hints_clicked(self, event: Hints.Clicked) -> None:
        if self.is_active:
            self.perform(event.action, None)

    def perform(self, action: str, key: events.Key | None) -> None:
        if method := getattr(self, f"do_{action}", None):
            method()

    def close(self) -> None:
        # Popping a covered screen would remove the top one instead.
        if self.app.screen is self:
            self.app.pop_screen()
            # Requests that came while a field was in use get their turn now.
            self.app.call_later(self.shell.sync)

    def do_back(self) -> None:
        self.close()

    def do_help(self) -> None:
        self.shell.show_help()

    def do_next(self) -> None:
        self.shell.show_card()

    def move(self, steps: int) -> None:
        movable = [*self.query(Picker), *self.query(Document)]
        if movable:
            movable[0].move(steps)

    def do_down(self) -> None:
        self.move(1)

    def do_up(self) -> None:
        self.move(-1)

    def do_page_down(self) -> None:
        self.move(self._page())

    def do_page_up(self) -> None:
        self.move(-self._page())

    def do_top(self) -> None:
        self.move(-_FAR)

    def do_bottom(self) -> None:
        self.move(_FAR)

    def _page(self) -> int:
        if self.query(Picker):
            return max(1, self.size.height // 3)
        return max(1, self.query_one(Document).size.height - 1)
