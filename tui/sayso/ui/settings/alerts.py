"""The alerts' settings: a grid of ways against events, for all agents or for one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

import anyio
from rich.style import Style
from textual import events
from textual.app import ComposeResult

from sayso import agents
from sayso.alerts import alert_text, push_targets
from sayso.alerts.senders import local, push
from sayso.alerts.senders.programs import Undelivered
from sayso.config import alert_settings, config_file
from sayso.core import durations
from sayso.protocol.alerts import Alert, AlertEvent, AlertMethod, Preferences
from sayso.protocol.commands import MayChange
from sayso.protocol.wire import UserError
from sayso.storage import paths
from sayso.storage.toml_file import TomlError
from sayso.storage.watched import Watched
from sayso.tmux.server import own_server
from sayso.ui.render.lines import PLAIN, Line, Part, fit, paragraph
from sayso.ui.screens.base import View
from sayso.ui.screens.page import title_bar
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock

if TYPE_CHECKING:
    from sayso.ui.app import SaysoApp

_AGENT, _HEADER, _DETAILS = "agent", "header", "details"
_EVENTS = tuple(AlertEvent)
# The width of the labels and of a column, and the columns' names, from the widest layout down.
_LAYOUTS = (
    (10, 12, tuple(AlertEvent)),
    (9, 5, ("perm", "inpt", "done", "fail", "quot")),
    (8, 4, ("ask", "inp", "end", "err", "quo")),
)
_ABOUT = {
    AlertMethod.BELL: "The terminal's bell. tmux marks the window too.",
    AlertMethod.TITLE: "The terminal's title, for as long as it holds.",
    AlertMethod.TMUX: "A message in tmux's status line.",
    AlertMethod.TERMINAL: "A notification that your terminal shows. It crosses SSH.",
    AlertMethod.DESKTOP: "A notification on this machine's own desktop.",
}
_TITLE_SHOWS = 4.0


def _layout(width: int) -> tuple[int, int, Sequence[str]]:
    return next((each for each in _LAYOUTS if each[0] + each[1] * len(_EVENTS) <= width), _LAYOUTS[-1])


class _Grid(Picker):
    column = 0

    def move(self, steps: int) -> None:
        super().move(steps)
        if self.current == _HEADER:
            super().move(1 if steps > 0 else -1)

    def on_click(self, event: events.Click) -> None:
        # Textual runs Picker's handler next, which picks a row that is already under the cursor.
        label, pitch, _ = _layout(self.scrollable_content_region.width - 2)
        row, column = event.y + self.scroll_offset.y, (event.x - 1 - label) // pitch
        if row < len(self.items) and self.items[row] in tuple(AlertMethod):
            if 0 <= column < len(_EVENTS):
                self.current, self.column = self.items[row], column
            else:
                event.prevent_default()
                self._go_to(row)


class AlertsScreen(View):
    SCOPE = "settings"
    DEFAULT_CSS = """
    AlertsScreen {
        & > Picker { max-height: 10; }
        & > #title { margin-bottom: 0; }
        &.tall > #title { margin-bottom: 1; }
        & > Hints { dock: bottom; }
        &.tall > Document { margin-top: 1; border-top: solid $secondary; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self._agent = ""
        self._targets: Watched[tuple[push_targets.Target, ...]] = Watched(
            push_targets.file(), push_targets.load, ()
        )
        self._writing = anyio.Lock()

    def compose(self) -> ComposeResult:
        yield TextBlock(self._title, id="title")
        yield _Grid(self._row, 1)
        yield Document(self._about, id="about")
        yield Hints(self.hints)

    def hints(self) -> Sequence[Hint]:
        if self._way:
            return [Hint("switch", "set"), Hint("try_alert"), Hint("back")]
        return [Hint("following"), Hint("back")]

    def sync(self) -> None:
        self._targets.refresh()
        self._grid.show([_AGENT, _HEADER, *AlertMethod, _DETAILS])
        self.query_one(Document).repaint()
        super().sync()

    def on_resize(self) -> None:
        self.set_class(self.size.height >= 18, "tall")
        # The grid keeps its rows, and the explanation takes what is left.
        self._grid.styles.height = max(3, min(len(AlertMethod) + 3, self.size.height - 5))

    def on_picker_moved(self) -> None:
        self.sync()

    @property
    def _grid(self) -> _Grid:
        return self.query_one(_Grid)

    @property
    def _way(self) -> AlertMethod | None:
        return next((way for way in AlertMethod if way == self._grid.current), None)

    @property
    def _occasion(self) -> AlertEvent:
        return _EVENTS[self._grid.column]

    @property
    def _preferences(self) -> Preferences:
        return alert_settings.preferences(self.model.config.value.alerts)

    # Drawing

    def _title(self, width: int) -> Iterator[Line]:
        palette, until = self.model.palette, self.model.snapshot.alerts.muted_until
        muted = (
            [(f"muted {durations.span(max(0, self.model.until(until)))}", palette.style("amber"))]
            if until
            else []
        )
        yield title_bar("Alerts", muted, width, palette)

    def _row(self, item: str, width: int) -> list[list[Part]]:
        palette, preferences, (label, pitch, names) = self.model.palette, self._preferences, _layout(width)
        if item in (_AGENT, _DETAILS):
            name, value = (
                ("for", agents.title(self._agent) or "all agents")
                if item == _AGENT
                else ("details", "yes" if preferences.details else "no")
            )
            return [fit([(name.ljust(label + 1), PLAIN), (f"‹ {value} ›", palette.style("blue"))], width)]
        parts = [(("" if item == _HEADER else item).ljust(label), PLAIN)]
        own = preferences.by_agent.get(self._agent, {})
        for occasion, name in zip(_EVENTS, names, strict=True):
            in_column = self._way is not None and occasion is self._occasion
            if item == _HEADER:
                colour = "violet" if occasion in own else "text" if in_column else "muted"
                parts.append(
                    (
                        name.rjust(pitch) if pitch < 6 else name.center(pitch),
                        palette.style(colour, bold=in_column),
                    )
                )
                continue
            on = item in preferences.chosen(occasion, self._agent)
            cursor = in_column and item == self._way
            edge: Style = palette.style("blue", bold=True)
            before = (pitch - 2) // 2
            parts += [
                (" " * before + ("[" if cursor else " "), edge),
                ("●", palette.style("green")) if on else ("·", palette.style("muted")),
                (("]" if cursor else " ").ljust(pitch - before - 2), edge),
            ]
        return [fit(parts, width)]

    def _about(self, width: int) -> Iterator[Line]:
        palette, way = self.model.palette, self._way
        muted, who = palette.style("muted"), agents.title(self._agent) or "an agent"
        if error := self.model.config.error or self._targets.error:
            yield from paragraph(error, palette.style("red"))
        elif way is None and self._grid.current == _DETAILS:
            yield from paragraph(
                "Whether alerts quote the command or reply. For a phone, use `notify add --details`.",
                muted,
            )
        elif way is None:
            yield from paragraph("An agent follows “all agents” until you change it.", muted)
        else:
            yield Line(
                [(f"When {who} {alert_text.PHRASES[self._occasion]}", palette.style("text", bold=True))]
            )
            yield from self._about_way(way)
            if self._occasion in self._preferences.by_agent.get(self._agent, {}):
                yield Line([(f"{who} has its own choice for this.", palette.style("violet"))])

    def _about_way(self, way: AlertMethod) -> Iterator[Line]:
        palette = self.model.palette
        muted, failures = palette.style("muted"), self.model.snapshot.alerts.push_failures
        if way is AlertMethod.COMMAND:
            unset = (
                f"Set `command` under [alerts] in {paths.tilde(paths.config_file())}. It gets JSON on stdin."
            )
            yield from paragraph(self._preferences.command or unset, muted)
        elif way is not AlertMethod.PUSH:
            yield from paragraph(_ABOUT[way], muted)
        elif not self._targets.value:
            yield from paragraph("No phone yet. Add one with `sayso notify add URL`.", muted)
        for target in self._targets.value if way is AlertMethod.PUSH else ():
            yield Line(
                [(f"{target}, after {durations.spell(target.after) if target.after else '0s'}", muted)]
            )
            if target.id in failures:
                yield Line([(f"Failed: {failures[target.id]}.", palette.style("red"))])

    # Keys

    def on_picker_picked(self) -> None:
        self.do_switch()

    def do_switch(self) -> None:
        if way := self._way:
            self._write(partial(alert_settings.toggle, self._occasion, way, self._agent))
        else:
            self._change(1)

    def do_following(self) -> None:
        self._change(1)

    def do_previous(self) -> None:
        self._change(-1)

    def _change(self, steps: int) -> None:
        if self._grid.current == _AGENT:
            names = ["", *sorted(agents.AGENTS, key=lambda name: not agents.AGENTS[name].found())]
            self._agent = names[(names.index(self._agent) + steps) % len(names)]
        elif self._grid.current == _DETAILS:
            self._write(partial(config_file.save, "details", not self._preferences.details, "alerts"))
        else:
            self._grid.column = (self._grid.column + steps) % len(_EVENTS)
        self.sync()

    def _write(self, save: Callable[[], None]) -> None:
        async def write() -> None:
            async with self._writing:
                try:
                    await self.model.link.send(MayChange())
                    await anyio.to_thread.run_sync(save)
                except (UserError, TomlError) as error:
                    self.shell.say(str(error), error=True)
            self.shell.sync()

        self.see_through(write())

    def do_try_alert(self) -> None:
        if way := self._way:
            self.app.run_worker(self._try(way, local.example(self._occasion, self._agent)))

    async def _try(self, way: AlertMethod, alert: Alert) -> None:
        announcer = cast("SaysoApp", self.app).announcer
        if way is AlertMethod.TITLE:
            await announcer.flash_title(alert, _TITLE_SHOWS)
        elif way is AlertMethod.PUSH:
            await self._try_push(alert)
        elif way is AlertMethod.TMUX and not own_server():
            self.shell.say("This view is not in tmux. Messages go to the tmux of each agent.")
        else:
            only = replace(self._preferences, ways={alert.occasion: frozenset({way})}, by_agent={})
            await announcer.terminal.sound([alert], only)
            await local.sound([alert], only, partial(self.shell.say, error=True))

    async def _try_push(self, alert: Alert) -> None:
        if not self._targets.value:
            self.shell.say("Add a phone first, with `sayso notify add URL`.")
        for target in self._targets.value:
            try:
                await push.send(target, alert_text.message([alert], details=target.details))
                self.shell.say(f"Delivered to {target}.")
            except Undelivered as error:
                self.shell.say(f"The push to {target} failed: {error}.", error=True)
