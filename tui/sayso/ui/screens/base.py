"""What every screen does: keys from the keymap, scrolling, and following the snapshot."""

import contextlib
from collections.abc import Callable, Coroutine, Iterator, Sequence
from typing import ClassVar

from textual import events
from textual.messages import Prune
from textual.screen import Screen

from sayso.system import install
from sayso.ui.clock import Timer
from sayso.ui.key_guard import SETTLING
from sayso.ui.model import Model, ModelApp, app_of
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock

_ALL_THE_WAY = 10**9
_SCROLL_ACTIONS = ("up", "down", "page_up", "page_down", "top", "bottom")


def key_name(event: events.Key) -> str:
    """The character if it is visible, so that the config can say "?" and not "question_mark"."""
    if event.is_printable and event.character and not event.character.isspace():
        return event.character
    return event.key


def note_input(model: Model, event: events.Event) -> None:
    """Tell the key guard of a key or a paste, as it comes from the terminal."""
    if event.is_forwarded:
        return
    if isinstance(event, events.Paste):
        model.guard.note_key("paste", event.time)
    elif isinstance(event, events.Key):
        key = key_name(event)
        # Scrolling a card is reading, unless the key is a letter in the middle of a word.
        scrolls = model.keymap.action("", key) in _SCROLL_ACTIONS
        is_in_a_word = len(key) == 1 and model.guard.quiet_for(model.clock.now()) < SETTLING
        if is_in_a_word or not scrolls:
            model.guard.note_key(key, event.time)


class View(Screen[None], inherit_bindings=False):
    """The base of all screens. A key runs the method `do_<action>`, if the screen has one."""

    AUTO_FOCUS = ""
    SCOPE: ClassVar[str] = ""  # the part of the keymap that applies

    @property
    def shell(self) -> ModelApp:
        """The app, with its own type."""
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
        return super().is_active and self.app.is_running

    def hints(self) -> Sequence[Hint]:
        return [Hint("back")]

    def sync(self) -> None:
        """Catch up with the model. Only the top screen is asked to, so a covered one costs nothing."""
        for block in self.query(TextBlock):
            block.repaint()

    def call_after(self, delay: float, callback: Callable[[], object]) -> Timer:
        """Set a timer on the model's clock."""
        return self.model.clock.set_timer(self, delay, callback)

    def run_write(self, change: Coroutine[object, object, None]) -> None:
        """Run it as the app's worker, so that leaving the screen at once loses no change."""
        self.app.run_worker(change, group="writes")

    def close(self) -> None:
        # Popping a covered screen would remove the top one instead.
        if self.app.screen is self:
            self.app.pop_screen()
            # Requests that came while a field was in use get their turn now.
            self.app.call_later(self.shell.sync)

    # Textual's events

    def on_compose(self) -> None:
        # Textual sets these after the first layout, so the second would move what is being read.
        self._add_breakpoint_class(self.app.size.width, self.app.HORIZONTAL_BREAKPOINTS or [])
        self._add_breakpoint_class(self.app.size.height, self.VERTICAL_BREAKPOINTS or [])

    def _add_breakpoint_class(self, cells: int, breakpoints: list[tuple[int, str]]) -> None:
        for minimum, name in sorted(breakpoints, reverse=True):
            if cells >= minimum:
                self.add_class(name)
                return

    def on_screen_resume(self) -> None:
        self.sync()

    async def on_prune(self, event: Prune) -> None:
        # Textual would let workers run on until the widgets that they draw on are gone.
        self.workers.cancel_node(self)

    def on_key(self, event: events.Key) -> None:
        if self.is_typing:
            action = "back" if event.key == "escape" else None
        else:
            action = self.model.keymap.action(self.SCOPE, key_name(event))
        if action and self.is_active:
            event.stop()
            with self.surviving_upgrade():
                self.perform(action, event)

    def on_hints_clicked(self, event: Hints.Clicked) -> None:
        if self.is_active:
            with self.surviving_upgrade():
                self.perform(event.action, None)

    # Actions

    @contextlib.contextmanager
    def surviving_upgrade(self) -> Iterator[None]:
        """An action that needs a module which is no longer there must not end the open requests."""
        try:
            yield
        except ImportError:
            if not install.has_changed():
                raise
            self.shell.say(f"{install.CHANGED} to use this key.", error=True)

    def perform(self, action: str, key: events.Key | None) -> None:
        """Run an action. With no key, it was clicked."""
        if method := getattr(self, f"do_{action}", None):
            method()

    def do_back(self) -> None:
        self.close()

    def do_help(self) -> None:
        self.shell.show_help()

    def do_next(self) -> None:
        self.shell.show_card()

    def do_down(self) -> None:
        self.move(1)

    def do_up(self) -> None:
        self.move(-1)

    def do_page_down(self) -> None:
        self.move(self._steps_per_page())

    def do_page_up(self) -> None:
        self.move(-self._steps_per_page())

    def do_top(self) -> None:
        self.move(-_ALL_THE_WAY)

    def do_bottom(self) -> None:
        self.move(_ALL_THE_WAY)

    def move(self, steps: int) -> None:
        """Move the list's cursor. With no list, scroll the text."""
        movable = [*self.query(Picker), *self.query(Document)]
        if movable:
            movable[0].move(steps)

    def _steps_per_page(self) -> int:
        if self.query(Picker):
            return max(1, self.size.height // 3)  # an item takes up to three rows
        return max(1, self.query_one(Document).size.height - 1)
