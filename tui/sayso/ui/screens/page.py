"""A full screen with a title, one scrollable text and its keys."""

from collections.abc import Iterable

from textual.app import ComposeResult

from sayso.ui.render.lines import Line, Part, spread
from sayso.ui.render.palette import Palette
from sayso.ui.screens.base import View
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hints
from sayso.ui.widgets.text_block import TextBlock


def title_bar(title: str, right: list[Part], width: int, palette: Palette) -> Line:
    left = [("sayso", palette.style("amber", bold=True)), (f"  {title}", palette.style("text", bold=True))]
    return Line(spread(left, right, width))


def title_block(view: View, title: str) -> TextBlock:
    """The top row of a screen whose title never changes."""
    return TextBlock(lambda width: [title_bar(title, [], width, view.model.palette)], id="title")


class Page(View):
    """A subclass sets `heading` and gives the `lines`."""

    heading = ""

    def compose(self) -> ComposeResult:
        yield title_block(self, self.heading)
        yield Document(self.lines, id="page")
        yield Hints(self.hints)

    def lines(self, width: int) -> Iterable[Line]:
        raise NotImplementedError

    def sync(self) -> None:
        super().sync()
        self.query_one(Document).repaint()
