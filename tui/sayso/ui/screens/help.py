"""The keys, as they are bound now, and what the marks mean."""

from collections.abc import Iterator

from sayso.config.keymap import BINDINGS
from sayso.ui.card.screen import CardScreen
from sayso.ui.render.lines import BLANK, Line, paragraph
from sayso.ui.render.palette import LEGEND
from sayso.ui.screens.page import Page

_SECTIONS = {
    "card": "On a card",
    "board": "On the board",
    "settings": "In the settings",
    "rules": "In the rules",
    "all": "Everywhere",
}


class HelpScreen(Page):
    heading = "Help"

    def lines(self, width: int) -> Iterator[Line]:
        palette, keymap = self.model.palette, self.model.keymap
        for scope, title in _SECTIONS.items():
            yield Line([(title, palette.style("text", bold=True))])
            for binding in BINDINGS.values():
                if binding.scope == scope:
                    keys = f"{keymap.shown(binding.action, every=True):<11} "
                    yield from paragraph(binding.help, gutter=(keys, palette.style("blue", bold=True)))
            yield BLANK
        yield Line([("States", palette.style("text", bold=True))])
        for mark, meaning in LEGEND.items():
            yield from paragraph(meaning, gutter=(f"{mark!s:<11} ", palette.style(mark.colour)))

    @property
    def _covers_a_card(self) -> bool:
        return any(isinstance(screen, CardScreen) for screen in self.app.screen_stack)

    def sync(self) -> None:
        # The card is open already, so nothing else would bring a new request into view.
        model = self.model
        if self._covers_a_card and model.new_requests():
            self.close()
        else:
            super().sync()

    def do_next(self) -> None:
        if self._covers_a_card:
            self.close()
        else:
            super().do_next()

    def do_help(self) -> None:
        self.close()
