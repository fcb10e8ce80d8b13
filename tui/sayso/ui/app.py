"""The application: wiring only."""

import contextlib
import gc
import signal
import time
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

import anyio
from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.screen import Screen
from textual.timer import Timer

from sayso.core.text import visible
from sayso.protocol.command import Command
from sayso.protocol.commands import COMMANDS
from sayso.protocol.snapshot import Notice, RequestView, Snapshot
from sayso.protocol.wire import UserError
from sayso.system import crash
from sayso.ui import terminal
from sayso.ui.driver import SleepingDriver
from sayso.ui.model import Model, ModelApp
from sayso.ui.render.palette import PALETTES
from sayso.ui.screens.base import View, key_name
from sayso.ui.screens.board import BoardScreen

if TYPE_CHECKING:
    from sayso.ui.alerting import Announcer
    from sayso.ui.notices import News

_IDLE_TICK = 30.0
_FADING_TICK = 5.0
_DRAWN_WITHIN = 0.5
_CATCH_UP_EVERY = 0.25
_NOT_TYPING = ("up", "down", "page_up", "page_down", "top", "bottom")


class SaysoApp(ModelApp, inherit_bindings=False):
    CSS_PATH: ClassVar = ["app.tcss", "screens/board.tcss", "card/card.tcss", "settings/settings.tcss"]
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (60, "roomy")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c,ctrl+q", "quit", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]

    def __init__(self, model: Model) -> None:
        self._fallbacks = [] if terminal.has_unicode() else [terminal.AsciiOnly()]
        super().__init__(driver_class=SleepingDriver)
        self.model = model
        model.few_colours = self.console.color_system == "standard"
        self.animation_level = "none"
        self.drawn = anyio.Event()
        self._voices: tuple[Announcer, News] | None = None
        self._tick: Timer | None = None
        self._catching_up: Timer | None = None
        for palette in PALETTES.values():
            self.register_theme(palette.theme())
        # Set in the usual way, the theme would have every stylesheet parsed twice.
        self.set_reactive(App.theme, model.palette.theme().name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.set_class(model.palette.is_dark, "-dark-mode", update=False)
        self.set_class(not model.palette.is_dark, "-light-mode", update=False)

    def get_default_screen(self) -> Screen[None]:
        return BoardScreen()

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))
        self.call_after_refresh(self._finish_starting)
        # A key that was typed ahead can cover the board before it is ever drawn.
        self.set_timer(_DRAWN_WITHIN, self._finish_starting)

    def _finish_starting(self) -> None:
        """All that the first frame can do without is loaded after it."""
        if self._voices:
            return
        if not gc.isenabled():
            gc.collect()
            gc.freeze()
            gc.enable()
        from sayso.tmux import windows
        from sayso.ui.alerting import Announcer
        from sayso.ui.notices import News

        import_module("sayso.ui.card.screen")
        self.announcer = Announcer(self)
        self._voices = self.announcer, News(self)
        self.drawn.set()
        if not self.model.passing:
            self.run_worker(windows.mark_own_pane, thread=True)
        self.sync()

    def on_unmount(self) -> None:
        if self._voices:
            self.announcer.close()

    def toggle_mute(self) -> None:
        if self._voices:
            self.announcer.toggle_mute()

    def receive(self, snapshot: Snapshot) -> None:
        self.model.receive(snapshot)
        if self._voices:
            self.call_later(self.sync)

    def sync(self) -> None:
        if not (self._voices and self.is_running and self.screen_stack):
            return
        model, screen = self.model, self.screen
        if model.config.refresh():
            self.theme = model.palette.theme().name
        for voice in self._voices:
            voice.sync()
        if isinstance(screen, View) and screen.is_mounted:
            # The board is about to be covered, and catches up when it is next shown.
            if not (isinstance(screen, BoardScreen) and self._arrived() and not screen.is_typing):
                screen.sync()
            if (arrived := self._arrived()) and not screen.is_typing:
                self.show_card(arrived[0].id)
        if self._tick:
            self._tick.stop()
        self._tick = self.set_timer(self._next_tick(), self.sync)

    def _arrived(self) -> list[RequestView]:
        return [request for request in self.model.snapshot.requests if request.id not in self.model.presented]

    def _next_tick(self) -> float:
        """Just after the next countdown changes. With none running, only ages do, and remarks that fade."""
        deadline = next(
            (request.deadline for request in self.model.snapshot.requests if request.deadline), None
        )
        if deadline is not None:
            return self.model.until(deadline) % 1 + 0.01
        has_spoken = any(time.monotonic() - said.at < _IDLE_TICK for said in self.model.said)
        return _FADING_TICK if has_spoken else _IDLE_TICK

    def say(self, text: str, *, error: bool = False) -> None:
        self.notify(visible(text), severity="warning" if error else "information", timeout=8, markup=False)
        self.model.said.append(Notice(time.monotonic(), text))
        self.call_later(self.sync)

    def send(self, command: Command[None] | str) -> None:
        async def call() -> None:
            try:
                await self.model.link.send(COMMANDS[command]() if isinstance(command, str) else command)
            except UserError as refusal:
                self.say(str(refusal), error=True)

        self.run_worker(call())

    def show_card(self, request_id: str | None = None) -> None:
        from sayso.ui.card.screen import CardScreen

        requests = self.model.snapshot.requests
        if requests and not any(isinstance(screen, CardScreen) for screen in self.screen_stack):
            self.push_screen(CardScreen(self.model.request(request_id or "") or requests[0]))

    def go_to(self, session_key: str) -> None:
        from sayso.ui import jump

        if session := self.model.session(session_key):
            self.run_worker(jump.go(self, session))

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._fallbacks]

    def show_help(self) -> None:
        from sayso.ui.screens.help import HelpScreen

        self.push_screen(HelpScreen())

    async def on_event(self, event: events.Event) -> None:
        if self._catching_up and isinstance(event, events.InputEvent):
            return  # the user cannot see what it would act on
        if isinstance(event, events.Key) and not event.is_forwarded:
            key = key_name(event)
            # Scrolling a card is reading, unless the key is a letter in the middle of typing.
            scrolls = self.model.keymap.action("", key) in _NOT_TYPING
            if not scrolls or (len(key) == 1 and self.model.guard.quiet_for(time.monotonic()) < 0.35):
                self.model.guard.note(key, event.time)
        elif isinstance(event, events.Paste) and not event.is_forwarded:
            self.model.guard.note("paste", event.time)
        await super().on_event(event)

    def _display(self, screen: Screen[object], renderable: RenderableType | None) -> None:
        is_stalled = terminal.is_stalled(self)
        if is_stalled and not self._catching_up:
            self._catching_up = self.set_interval(_CATCH_UP_EVERY, self._catch_up)
        super()._display(screen, None if self._catching_up else renderable)

    def _catch_up(self) -> None:
        if self._catching_up and not terminal.is_stalled(self):
            self._catching_up.stop()
            self._catching_up = None
            # What is on screen is out of date, and so is any key that was pressed at it.
            self.model.guard.note_typing(time.monotonic())
            self.screen.refresh(layout=True)

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, which hold agents' content.
        cause = getattr(error, "error", error)
        self._return_code = 1
        if self._exception is None:
            self._exception = error
            self._exception_event.set()
        self.panic(Text(f"Sayso crashed. Open requests went back to their agents.\n{crash.describe(cause)}"))


async def run(app: SaysoApp) -> int:
    """Run the screens beside the link. Raises UserError if there can be no socket."""
    model, refusals = app.model, list[UserError]()
    linked = anyio.CancelScope()

    async def keep_link() -> None:
        try:
            with linked:
                await app.drawn.wait()
                await model.link.run(app.receive)
        except UserError as refusal:
            refusals.append(refusal)
            app.exit()

    async def end_on_signal() -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGHUP, signal.SIGINT) as signals:
            async for _ in signals:
                # Requests first: after a hang-up, the terminal may never answer.
                linked.cancel()
                app.exit()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(end_on_signal)
        tasks.start_soon(keep_link)
        with contextlib.suppress(BrokenPipeError):
            await app.run_async()
        tasks.cancel_scope.cancel()
    if refusals:
        raise refusals[0]
    return app.return_code or 0
