"""A screen that switches one add-on, agent by agent."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar

import anyio
from textual.app import ComposeResult

from sayso.agents.kit.addons import Addon
from sayso.fileedit.files import SettingsError
from sayso.protocol.commands import MayChange
from sayso.protocol.wire import UserError
from sayso.setup import addons, hook_setup
from sayso.setup.health import INSTALLED
from sayso.storage.paths import tilde
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph, spread
from sayso.ui.screens.base import View
from sayso.ui.screens.page import title_bar
from sayso.ui.settings.change import ChangeScreen
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock

_ROOMY = 56


class AddonScreen(View):
    SCOPE = "settings"
    heading: ClassVar[str]
    known: ClassVar[Mapping[str, Addon]]

    def __init__(self) -> None:
        super().__init__()
        self.states: dict[str, addons.State] = {}

    def items(self) -> list[str]:
        return list(self.known)

    def compose(self) -> ComposeResult:
        yield TextBlock(lambda width: [title_bar(self.heading, [], width, self.model.palette)], id="title")
        picker = Picker(lambda item, width: [self.row(item, width)], 1)
        picker.styles.height = len(self.items()) + 1
        yield picker
        yield Document(self.about, id="about")
        yield Hints(self.hints)

    def hints(self) -> Sequence[Hint]:
        return [Hint("switch"), Hint("back")]

    def on_screen_resume(self) -> None:
        self.run_worker(self._check(), group="checks", exclusive=True)

    async def _check(self) -> None:
        # In a thread, since one of these files can be megabytes long.
        self.states = await anyio.to_thread.run_sync(
            lambda: {name: addons.check(addon) for name, addon in self.known.items()}
        )
        self.sync()

    def sync(self) -> None:
        self.query_one(Picker).show(self.items())
        self.on_picker_moved()
        super().sync()

    def on_picker_moved(self) -> None:
        self.query_one(Document).repaint()

    @property
    def current(self) -> str:
        return self.query_one(Picker).current or ""

    # Drawing

    def switch_row(self, on: bool, label: Part, right: Part, width: int) -> list[Part]:
        style = self.model.palette.style
        switch = ("━● ", style("green")) if on else ("○─ ", style("muted"))
        return fit(spread([switch, label], [right], min(width, _ROOMY)), width)

    def row(self, item: str, width: int) -> list[Part]:
        style = self.model.palette.style
        state = self.states.get(item, addons.State(True, False, "", ""))
        colour = "green" if state.status == INSTALLED else "amber" if state.advice else "muted"
        label = self.known[item].agent.title, PLAIN if state.found else style("muted")
        return self.switch_row(state.on, label, (state.status, style(colour)), width)

    def about(self, width: int) -> Iterator[Line]:
        style = self.model.palette.style
        if state := self.states.get(self.current):
            if state.advice:
                yield from paragraph(state.advice, PLAIN if state.status == INSTALLED else style("amber"))
                yield BLANK
            for part in self.known[self.current].parts:
                yield from paragraph(tilde(part.path()), style("muted"))

    # Keys

    def do_page_down(self) -> None:
        self._scroll_text(1)

    def do_page_up(self) -> None:
        self._scroll_text(-1)

    def _scroll_text(self, pages: int) -> None:
        # The list is short, while the text below it may not fit.
        text = self.query_one(Document)
        text.move(pages * max(1, text.size.height - 1))

    def on_picker_picked(self) -> None:
        self.do_switch()

    def do_switch(self) -> None:
        if state := self.states.get(self.current):
            self.run_worker(self._propose(self.known[self.current], not state.on), exclusive=True)

    async def _propose(self, addon: Addon, on: bool) -> None:
        try:
            plan = await anyio.to_thread.run_sync(addons.plan, addon, on)
        except SettingsError as error:
            self.shell.say(str(error), error=True)
            return
        write = partial(self.write, partial(addons.apply, plan))
        if not plan.edits.changed:
            write()
        elif self.is_active:
            self.app.push_screen(ChangeScreen([(plan.title, plan.edits)], write))

    def write(self, change: Callable[[], None]) -> None:
        async def guarded() -> None:
            try:
                await self.model.link.send(MayChange())
                await anyio.to_thread.run_sync(change)
            except (UserError, *hook_setup.FAILURES) as error:
                self.shell.say(str(error), error=True)
            if self.is_active:
                self.on_screen_resume()
            self.shell.sync()

        self.see_through(guarded())
