"""Colours and state marks. A state always shows by glyph and word too, never by colour alone."""

from dataclasses import dataclass

from rich.style import Style
from textual.theme import Theme

from sayso.core.states import State
from sayso.protocol.snapshot import SessionView


@dataclass(frozen=True)
class Palette:
    name: str
    background: str
    surface: str
    raised: str
    text: str
    muted: str
    line: str
    amber: str
    red: str
    green: str
    blue: str
    cyan: str
    violet: str
    added: str
    removed: str

    @property
    def is_dark(self) -> bool:
        return self.name.startswith("dark")

    def theme(self) -> Theme:
        return Theme(
            name=f"sayso-{self.name}",
            dark=self.is_dark,
            primary=self.blue,
            accent=self.amber,
            warning=self.amber,
            error=self.red,
            success=self.green,
            foreground=self.text,
            background=self.background,
            surface=self.surface,
            panel=self.raised,
            secondary=self.line,
            variables={"scrollbar": self.line, "scrollbar-background": self.surface},
        )

    def style(self, colour: str, *, bold: bool = False) -> Style:
        return Style(color=getattr(self, colour), bold=bold or None)


PALETTES = {
    "dark": Palette(
        *("dark", "#14161c", "#1b1e27", "#282d3a", "#dfe3ec", "#8f98ad", "#3d4457"),
        *("#f5b950", "#ff7a85", "#86d793", "#7db3ff", "#6cd4d8", "#c5a3ff", "#1c3527", "#402329"),
    ),
    "light": Palette(
        *("light", "#fafaf7", "#f0efea", "#e1e0d8", "#23262e", "#62697a", "#c2c2bc"),
        *("#955700", "#c22636", "#1b7434", "#1c5fc4", "#0a6f78", "#7141c2", "#d9f0dc", "#fadcde"),
    ),
    # Exactly the sixteen standard colours, since the soft ones would all round to grey.
    "dark-16": Palette(
        *("dark-16", "#000000", "#000000", "#000000", "#ffffff", "#aaaaaa", "#555555"),
        *("#ffff55", "#ff5555", "#55ff55", "#55ffff", "#00aaaa", "#ff55ff", "#000000", "#000000"),
    ),
    "light-16": Palette(
        *("light-16", "#ffffff", "#ffffff", "#ffffff", "#000000", "#555555", "#aaaaaa"),
        *("#aa5500", "#aa0000", "#00aa00", "#0000aa", "#00aaaa", "#aa00aa", "#ffffff", "#ffffff"),
    ),
}


@dataclass(frozen=True)
class Mark:
    glyph: str
    word: str
    colour: str

    def __str__(self) -> str:
        return f"{self.glyph} {self.word}"


MARKS = {
    State.FAILED: Mark("✗", "failed", "red"),
    State.WAITING: Mark("◆", "waiting", "amber"),
    State.WORKING: Mark("●", "working", "blue"),
    State.REVIEW: Mark("◎", "review", "cyan"),
    State.THINKING: Mark("◐", "thinking", "violet"),
    State.DONE: Mark("✓", "done", "green"),
    State.IDLE: Mark("○", "idle", "muted"),
}
_BLOCKED = Mark("◆", "blocked", "amber")
_CUT_OFF = Mark("⊘", "offline", "muted")
_QUESTION = Mark("?", "question", "cyan")


def mark(session: SessionView) -> Mark:
    if session.cut_off:
        return _CUT_OFF
    if session.state is not State.WAITING or session.held:
        return MARKS[session.state]
    return _BLOCKED if session.blocked else _QUESTION


LEGEND = {
    MARKS[State.WAITING]: "A request that you can answer here",
    _BLOCKED: "It asks in its own pane",
    _QUESTION: "Its reply ends with a question",
    MARKS[State.FAILED]: "The turn ended in an error",
    MARKS[State.WORKING]: "A tool or background work is running",
    MARKS[State.REVIEW]: "A read-only tool is running",
    MARKS[State.THINKING]: "The model is at work",
    MARKS[State.DONE]: "The turn is over",
    MARKS[State.IDLE]: "Nothing new",
    _CUT_OFF: "Its host cannot be reached",
}
