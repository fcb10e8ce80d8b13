"""The board: a row per session, blocked ones first."""

from collections import Counter
from collections.abc import Iterator, Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input

from sayso import agents
from sayso.core import durations
from sayso.protocol.snapshot import SessionView, on_host
from sayso.storage.toml_file import TomlError
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph, spread, width_of
from sayso.ui.render.palette import LEGEND, MARKS, mark
from sayso.ui.screens.detail import Detail, DetailScreen, SessionScreen
from sayso.ui.widgets.banner import Banner
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock

_WIDE = 100
_ROOMY_ROW = 50
_STATE_COLUMN = 11


class BoardScreen(SessionScreen):
    def __init__(self) -> None:
        super().__init__()
        self._filter = ""
        self._shown: dict[str, SessionView] = {}

    def compose(self) -> ComposeResult:
        yield TextBlock(self._title, id="title")
        yield TextBlock(self._empty, id="empty")
        with Horizontal(id="sessions"):
            yield Picker(self._row, 2)
            yield Detail()
        yield Banner(lambda: self.is_typing)
        yield Field()
        yield Hints(self.hints)

    def hints(self) -> Sequence[Hint]:
        if self.is_typing:
            return [Hint("keep_filter", "keep", key="enter"), Hint("back", "clear", key="esc")]
        # A narrow screen leaves some to the help.
        roomy = self.size.width > _ROOMY_ROW
        rows = ["open", "go", "message", *["filter"] * roomy] if self.model.snapshot.sessions else []
        screens = ["new_agent", "log", "rules", "usage"] * roomy
        clear = [Hint("back", "clear filter")] if self._filter else []
        return [*map(Hint, rows), *clear, *map(Hint, (*screens, "settings", "help", "quit"))]

    def sync(self) -> None:
        self._shown = {row.key: row for row in self.model.snapshot.sessions if self._matches(row)}
        self.set_class(not self._shown, "empty")
        self.set_class(self.size.width >= _WIDE, "wide")
        self.query_one(Picker).show(list(self._shown))
        self.on_picker_moved()
        super().sync()

    def on_resize(self) -> None:
        self.sync()

    def on_picker_moved(self) -> None:
        self.query_one(Detail).show(self.session if self.has_class("wide") else None)

    @property
    def session(self) -> SessionView | None:
        return self._shown.get(self.query_one(Picker).current or "")

    def _matches(self, row: SessionView) -> bool:
        about = (
            agents.title(row.agent),
            row.agent,
            on_host(row.host, row.project),
            row.cwd,
            row.title,
            row.state,
            mark(row).word,
        )
        return all(word in " ".join(about).casefold() for word in self._filter.casefold().split())

    # Drawing

    def _title(self, width: int) -> Iterator[Line]:
        palette, counts = self.model.palette, Counter(mark(row) for row in self.model.snapshot.sessions)
        name = [
            ("sayso", palette.style("amber", bold=True)),
            *self._companion(),
            (f" {self.model.caption}", palette.style("muted")),
            (" muted" * (self.model.snapshot.alerts.muted_until is not None), palette.style("violet")),
        ]
        for spelled in (True, False):
            tally = [
                (
                    f"  {sign.glyph} {counts[sign]}" + (f" {sign.word}" if spelled else ""),
                    palette.style(sign.colour),
                )
                for sign in LEGEND
                if counts[sign]
            ]
            if width_of([*name, *tally]) < width:
                yield Line(spread(name, tally, width))
                return
        yield Line(fit([name[0], *tally], width))

    def _companion(self) -> list[Part]:
        try:
            companion, state = self.model.companion(), self.model.snapshot.state
        except TomlError as error:
            self.shell.say(str(error), error=True)
            return []
        return (
            [(f"  {companion.small(state)}", self.model.palette.style(MARKS[state].colour))]
            if companion
            else []
        )

    def _row(self, key: str, width: int) -> list[list[Part]]:
        row, palette = self._shown[key], self.model.palette
        sign, muted, roomy = mark(row), palette.style("muted"), width >= _ROOMY_ROW
        first = [
            (f"{sign!s:<{_STATE_COLUMN}}", palette.style(sign.colour, bold=row.blocked)),
            (on_host(row.host, ""), palette.style("cyan")),
            (row.project, palette.style("text", bold=True)),
            (f"  {agents.title(row.agent) if roomy else row.agent}", muted),
            (f"  +{row.subagents}" if row.subagents else "", palette.style("violet")),
        ]
        new = [("new ", palette.style("green", bold=True))] if row.new_reply else []
        age = (f"{durations.age(self.model.age(row.since)):>3}", muted)
        second = [(" " * (_STATE_COLUMN if roomy else 2), PLAIN)]
        if row.blocked and not row.held:
            second.append(("in its own pane  ", palette.style("amber")))
        second.append((row.activity or row.title, PLAIN if row.blocked or row.new_reply else muted))
        return [spread(first, [*new, age], width), spread(second, self._held(row), width)]

    def _held(self, row: SessionView) -> list[Part]:
        if not row.held:
            queued = sum(
                each.is_pending and each.session_key == row.key for each in self.model.snapshot.messages
            )
            return [(f"✉ {queued}", self.model.palette.style("cyan"))] * bool(queued)
        deadlines = [
            r.deadline for r in self.model.snapshot.requests if r.session_key == row.key and r.deadline
        ]
        count = f"×{row.held} " if row.held > 1 else ""
        left = durations.countdown(self.model.until(min(deadlines))) if deadlines else ""
        return [(count + left, self.model.palette.style("amber"))]

    def _empty(self, width: int) -> Iterator[Line]:
        palette = self.model.palette
        if self._shown or not self.model.loaded:
            return
        if self.model.snapshot.sessions:
            yield from paragraph(f"No session matches “{self._filter}”.", palette.style("muted"))
            return
        yield Line([("No agents are running.", palette.style("text", bold=True))])
        key, number = palette.style("blue", bold=True), palette.style("muted")
        settings = self.model.keymap.shown("settings")
        yield BLANK
        yield Line(
            [("Press ", PLAIN), (settings, key), (" and turn on your agents.", PLAIN)], ("1  ", number)
        )
        yield Line([("Start one in another pane. Its requests appear here.", PLAIN)], ("2  ", number))
        yield BLANK
        yield Line([("No agent yet? Try ", number), ("sayso demo", palette.style("cyan")), (".", number)])

    # Keys

    def on_picker_picked(self) -> None:
        self.do_open()

    def do_open(self) -> None:
        if row := self.session:
            request = next((r for r in self.model.snapshot.requests if r.session_key == row.key), None)
            if request:
                self.shell.show_card(request.id)
            else:
                self.app.push_screen(DetailScreen(row.key))

    def do_filter(self) -> None:
        self.query_one(Field).open("Filter by project, agent, title or state", self._filter)
        self.sync()

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.is_typing:
            self._filter = event.value
            self.sync()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._filter = event.value
        self.do_keep_filter()

    def do_keep_filter(self) -> None:
        self.query_one(Field).close()
        self.shell.sync()

    def do_back(self) -> None:
        self._filter = ""
        self.do_keep_filter()

    def do_settings(self) -> None:
        from sayso.ui.settings.screen import SettingsScreen

        self.app.push_screen(SettingsScreen())

    def do_log(self) -> None:
        from sayso.ui.screens.log import LogScreen

        self.app.push_screen(LogScreen())

    def do_rules(self) -> None:
        from sayso.ui.screens.rules import RulesScreen

        self.app.push_screen(RulesScreen())

    def do_usage(self) -> None:
        from sayso.ui.screens.usage import UsageScreen

        self.app.push_screen(UsageScreen())

    def do_peek(self) -> None:
        if self.session and not self.has_class("wide"):
            self.model.peeking = True
            self.app.push_screen(DetailScreen(self.session.key))
        else:
            super().do_peek()

    def do_new_agent(self) -> None:
        from sayso.ui.screens.new_agent import NewAgentScreen

        self.app.push_screen(
            NewAgentScreen(self.session.cwd if self.session and not self.session.host else "")
        )

    def do_mute(self) -> None:
        self.shell.toggle_mute()

    def do_quit(self) -> None:
        self.app.exit()
