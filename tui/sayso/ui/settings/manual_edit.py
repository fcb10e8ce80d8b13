"""What to paste into a read-only settings file, or to remove from it."""

from collections.abc import Iterator, Sequence

from sayso.setup.manual_edits import Paragraph
from sayso.ui.render.lines import BLANK, Line, paragraph
from sayso.ui.screens.page import Page


class ManualEditScreen(Page):
    """The instructions and their snippets."""

    heading = "The file is read-only"

    def __init__(self, instructions: Sequence[Paragraph]) -> None:
        super().__init__()
        self._instructions = instructions

    def lines(self, width: int) -> Iterator[Line]:
        for text, snippet in self._instructions:
            yield from paragraph(text)
            yield BLANK
            if snippet:
                yield from paragraph(snippet, self.model.palette.style("cyan"))
