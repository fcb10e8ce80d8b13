"""Everything that is wrong with the config, on a page that scrolls."""

from collections.abc import Iterator

from sayso.config import config_file
from sayso.ui.model import Model
from sayso.ui.render.lines import BLANK, Line, paragraph
from sayso.ui.screens.page import Page


def problem_lines(model: Model) -> Iterator[Line]:
    for problem in model.config.problems:
        yield from paragraph(config_file.describe(problem), model.palette.style("red"))
    yield BLANK
    yield from paragraph(model.config.effect or "The config has no problem now.")


class ProblemsScreen(Page):
    """The config's problems, each with its line and key."""

    heading = "Config problems"

    def lines(self, width: int) -> Iterator[Line]:
        return problem_lines(self.model)
