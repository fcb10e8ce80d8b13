"""The diff of a change to agents' settings, before it is written."""

from collections.abc import Callable, Iterator, Sequence

from textual import events
from textual.app import ComposeResult

from sayso.fileedit.files import Change, Edits
from sayso.storage.paths import tilde
from sayso.ui.render import blocks
from sayso.ui.render.lines import BLANK, Line, paragraph
from sayso.ui.screens.guarded import GuardedView
from sayso.ui.screens.page import Page
from sayso.ui.widgets.hints import Hint
from sayso.ui.widgets.text_block import TextBlock


class ChangeScreen(GuardedView, Page):
    """Shows the files, warnings and diffs, and writes them on a deliberate key."""

    SCOPE = "change"
    ANSWERS = ("write",)
    heading = "Write this change?"

    def __init__(self, plans: Sequence[tuple[str, Edits]], write: Callable[[], None]) -> None:
        super().__init__()
        self._plans = plans
        self._write = write

    def compose(self) -> ComposeResult:
        *above, hints = super().compose()
        yield from above
        yield TextBlock(self._remark_lines, id="about")
        yield hints

    def on_screen_resume(self) -> None:
        self.disarm()
        self.call_after_refresh(self.arm)

    def _remark_lines(self, width: int) -> Iterator[Line]:
        return paragraph(self._remark, self.model.palette.style("amber"))

    def hints(self) -> Sequence[Hint]:
        write = Hint("write", colour="green" if self.armed else "line")
        return [write, Hint("down", "scroll"), Hint("back", "cancel")]

    def lines(self, width: int) -> Iterator[Line]:
        # Files and warnings come first, since a diff can run to pages.
        for title, edits in self._plans:
            yield from self._summary(title, edits)
        for _, edits in self._plans:
            for change in edits.changes:
                if change.changed:
                    yield from self._diff(change, width)

    def _summary(self, title: str, edits: Edits) -> Iterator[Line]:
        style = self.model.palette.style
        yield Line([(title, style("text", bold=True))])
        for change in edits.changes:
            yield Line([(f"{tilde(change.path)} ({change.effect})", style("muted"))])
        for warning in edits.warnings:
            yield from paragraph(warning, style("amber"), gutter=("! ", style("amber", bold=True)))
        yield BLANK

    def _diff(self, change: Change, width: int) -> Iterator[Line]:
        palette = self.model.palette
        diff = change.diff().replace("\r\n", "\n")
        hunks = diff.split("\n", 2)[-1]  # without the --- and +++ lines
        yield Line([(tilde(change.path), palette.style("blue", bold=True))])
        yield from blocks.diff(hunks, width, palette)
        yield BLANK

    def perform(self, action: str, key: events.Key | None) -> None:
        if action == "write":
            self.guard(key, "write", self._confirm)
        else:
            super().perform(action, key)

    def _confirm(self) -> None:
        self.disarm()
        self.close()
        self._write()
