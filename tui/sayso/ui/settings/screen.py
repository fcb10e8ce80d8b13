"""The settings: a switch and a mode per agent, with its health, and the few other choices."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TypeVar

import anyio
from textual.app import ComposeResult

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.config import companion_files, config_file
from sayso.core import durations
from sayso.core.modes import Mode
from sayso.protocol.commands import MayChange, SetWait
from sayso.protocol.wire import UserError
from sayso.setup import health, hook_setup
from sayso.storage.paths import tilde
from sayso.ui.render import blocks
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph, spread
from sayso.ui.screens.base import View
from sayso.ui.screens.page import title_bar
from sayso.ui.settings.change import ChangeScreen
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock

T = TypeVar("T")

_RECHECK = 1.0
_ROOMY = 56
_LABEL = 17
_MODES = {
    Mode.OFF: "No hooks. Its state is still read from its files.",
    Mode.WATCH: "State only. It asks in its own pane.",
    Mode.APPROVE: "Its permission requests appear here.",
    Mode.GATE: "Shell commands are held here too, even those it would not ask about.",
}
_ALL = "all"
_ABOUT_ALL = "Turns every agent that was found on this machine on, or all of them off."


@dataclass(frozen=True)
class _Choice:
    """A key of the config, and the values that the screen steps through."""

    label: str
    values: Sequence[object]
    about: str


_CHOICES = {
    "wait": _Choice(
        "Wait",
        [durations.spell(wait) for wait in config_file.WAITS],
        "How long a request waits here before its agent asks in its own pane. Open requests follow.",
    ),
    "gate": _Choice(
        "Gate holds", config_file.GATES, "In gate mode: all shell commands, or only those with a risk label."
    ),
    "log_commands": _Choice(
        "Log commands", (False, True), "Whether the log keeps commands' text, which can hold secrets."
    ),
    "companion": _Choice(
        "Companion",
        ("off", *companion_files.files()),
        "A small face in the board's header. `sayso pet` shows it in a pane of its own.",
    ),
    "theme": _Choice("Theme", config_file.THEMES, "Dark or light."),
}


# The screens that are reached from here: each one's label, module, class and purpose.
_PAGES = {
    "alerts": ("Alerts", "alerts", "AlertsScreen", "How Sayso tells you that an agent needs you."),
    "hosts": ("Hosts", "hosts", "HostsScreen", "Other machines, reached by SSH, on this board."),
    "mcp": ("MCP server", "mcp", "McpScreen", "Lets one agent see the others."),
    "quota": ("Quota", "quota", "QuotaScreen", "Shows how much of each rate limit is used."),
}


def _step(choices: Sequence[T], current: T, steps: int) -> T:
    return choices[(choices.index(current) + steps) % len(choices)] if current in choices else choices[0]


class SettingsScreen(View):
    SCOPE = "settings"

    def __init__(self) -> None:
        super().__init__()
        self._health: dict[str, health.Health] = {}

    def compose(self) -> ComposeResult:
        yield TextBlock(lambda width: [title_bar("Settings", [], width, self.model.palette)], id="title")
        yield Picker(self._row, 1)
        yield Document(self._about, id="about")
        yield Hints(self.hints)

    def hints(self) -> Sequence[Hint]:
        return [Hint("switch"), Hint("following"), Hint("back")]

    def on_mount(self) -> None:
        self.set_interval(_RECHECK, self._check)

    def on_screen_resume(self) -> None:
        self._check()

    def _check(self) -> None:
        if not self.is_active:
            return
        self._health = {name: health.check(agent, self.model.snapshot) for name, agent in AGENTS.items()}
        self.sync()

    def sync(self) -> None:
        absent = [name for name, state in self._health.items() if not state.found]
        found = [name for name in self._health if name not in absent]
        self.query_one(Picker).show([_ALL, *found, *_CHOICES, *_PAGES, *absent])
        self.on_picker_moved()
        super().sync()

    def on_picker_moved(self) -> None:
        self.query_one(Document).repaint()

    def _value(self, key: str) -> object:
        if key == "wait":  # the hub's, which --wait may have set
            return durations.spell(self.model.snapshot.wait or math.inf)
        return getattr(self.model.config.value, key)

    @property
    def _all_on(self) -> bool:
        found = [state for state in self._health.values() if state.found]
        return bool(found) and all(state.mode is not Mode.OFF for state in found)

    # Drawing

    def _switch(self, on: bool) -> Part:
        return (
            ("━● ", self.model.palette.style("green")) if on else ("○─ ", self.model.palette.style("muted"))
        )

    def _row(self, item: str, width: int) -> list[list[Part]]:
        palette = self.model.palette
        if item == _ALL:
            return [fit([self._switch(self._all_on), ("All found agents", PLAIN)], width)]
        if item in _PAGES:
            return [fit([(f"   {_PAGES[item][0]:<{_LABEL}}", PLAIN), ("›", palette.style("blue"))], width)]
        if item in _CHOICES:
            value = self._value(item)
            value = ("no", "yes")[value] if isinstance(value, bool) else value
            return [
                fit(
                    [
                        (f"   {_CHOICES[item].label:<{_LABEL}}", PLAIN),
                        (f"‹ {value} ›", palette.style("blue")),
                    ],
                    width,
                )
            ]
        state = self._health[item]
        on = state.mode is not Mode.OFF
        left = [
            self._switch(on),
            (f"{state.agent.title:<{_LABEL}}", PLAIN if state.found else palette.style("muted")),
        ]
        if on:
            left.append((f"‹ {state.mode} ›" if width >= _ROOMY else state.mode, palette.style("blue")))
        return [fit(spread(left, [self._status(state)], min(width, _ROOMY)), width)]

    def _status(self, state: health.Health) -> Part:
        colour = "green" if state.status == health.INSTALLED else "amber" if state.advice else "muted"
        return state.status, self.model.palette.style(colour)

    def _about(self, width: int) -> Iterator[Line]:
        item, palette = self.query_one(Picker).current or "", self.model.palette
        if self.model.config.error:
            yield from paragraph(self.model.config.error, palette.style("red"))
            yield BLANK
        if item == _ALL or item in _CHOICES:
            yield from paragraph(_ABOUT_ALL if item == _ALL else _CHOICES[item].about, palette.style("muted"))
        elif item in _PAGES:
            yield from paragraph(_PAGES[item][3], palette.style("muted"))
        elif state := self._health.get(item):
            yield Line(
                [(state.agent.label, palette.style("text", bold=True)), ("  ", PLAIN), self._status(state)]
            )
            if state.advice:
                yield from paragraph(
                    state.advice, PLAIN if state.status == health.INSTALLED else palette.style("amber")
                )
            yield BLANK
            last = "none yet" if state.last_event is None else durations.ago(self.model.age(state.last_event))
            for label, value in (
                (state.mode, _MODES[state.mode]),
                ("file", tilde(state.file)),
                ("last event", last),
            ):
                yield from blocks.field(label, value, 10, max(width, 50), palette)

    # Keys

    def on_picker_picked(self) -> None:
        self.do_switch()

    def do_switch(self) -> None:
        item = self.query_one(Picker).current
        if item == _ALL:
            off = [state.agent for state in self._health.values() if state.found and state.mode is Mode.OFF]
            on = [state.agent for state in self._health.values() if state.mode is not Mode.OFF]
            self._propose([(a, a.default_mode) for a in off] or [(agent, Mode.OFF) for agent in on])
        elif state := self._health.get(item or ""):
            self._propose([(state.agent, state.agent.default_mode if state.mode is Mode.OFF else Mode.OFF)])
        else:
            self._change(1)

    def do_following(self) -> None:
        self._change(1)

    def do_previous(self) -> None:
        self._change(-1)

    def _change(self, steps: int) -> None:
        item = self.query_one(Picker).current
        if item in _PAGES:
            _, module, screen, _ = _PAGES[item]
            self.app.push_screen(getattr(import_module(f"sayso.ui.settings.{module}"), screen)())
        elif item in _CHOICES:
            value = _step(_CHOICES[item].values, self._value(item), steps)
            self._write(partial(config_file.save, item, value), wait=str(value) if item == "wait" else "")
        elif state := self._health.get(item or ""):
            off = state.mode is Mode.OFF
            self._propose(
                [
                    (
                        state.agent,
                        state.agent.default_mode if off else _step(state.agent.modes, state.mode, steps),
                    )
                ]
            )

    def _propose(self, wanted: list[tuple[Agent, Mode]]) -> None:
        if any(worker.group == "writes" and worker.is_running for worker in self.workers):
            return  # it would be planned against a file that is about to change
        if wanted:
            self.run_worker(self._plan(wanted), exclusive=True)
        else:
            self.shell.say("No agent was found on this machine.")

    async def _plan(self, wanted: list[tuple[Agent, Mode]]) -> None:
        plans = []
        for agent, mode in wanted:
            try:
                plans.append(await anyio.to_thread.run_sync(hook_setup.plan, agent, mode))
            except hook_setup.FAILURES as error:
                self.shell.say(str(error), error=True)

        def write() -> None:
            self._write(*(partial(hook_setup.apply, plan) for plan in plans))

        if not any(plan.edits.changed for plan in plans):
            write()
        elif self.is_active:
            self.app.push_screen(ChangeScreen([(plan.title, plan.edits) for plan in plans], write))

    def _write(self, *writes: Callable[[], None], wait: str = "") -> None:
        async def write_all() -> None:
            for write in writes:
                try:
                    await self.model.link.send(MayChange())
                    await anyio.to_thread.run_sync(write)
                    if wait:
                        await self.model.link.send(SetWait(wait=wait))
                except (UserError, *hook_setup.FAILURES) as error:
                    self.shell.say(str(error), error=True)
            self._check()
            self.shell.sync()

        self.see_through(write_all())
