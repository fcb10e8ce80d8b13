"""A full screen with a title, one scrollable text and its keys."""

from collections.abc import Iterable, Iterator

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


class Page(View):
    heading = ""

    def compose(self) -> ComposeResult:
        yield TextBlock(self._title, id="title")
        yield Document(self.lines, id="page")
        yield Hints(self.hints)

    def _title(self, width: int) -> Iterator[Line]:
        yield title_bar(self.heading, [], width, self.model.palette)

    def lines(self, width: int) -> Iterable[Line]:
        raise NotImplementedError

    def sync(self) -> None:
        super().sync()
        self.query_one(Document).repaint()
