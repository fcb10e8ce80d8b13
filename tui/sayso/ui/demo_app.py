"""The app with the demo's guide on every screen."""

import shutil
from typing import Any

from textual.screen import Screen

from sayso.protocol.command import Command
from sayso.ui.app import SaysoApp
from sayso.ui.guide import Guide
from sayso.ui.model import Model
from sayso.ui.screens.base import View
from sayso.ui.widgets.text_block import TextBlock


class DemoApp(SaysoApp):
    """It follows the user's progress by the commands that the hub has taken."""

    CSS_PATH = SaysoApp.CSS_PATH
    CSS = "#guide { dock: top; }"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._guide = Guide(model, has_git=shutil.which("git") is not None)
        model.link.on_sent = self._note_sent

    def _note_sent(self, command: Command[Any]) -> None:
        self._guide.note_sent(command)
        for screen in self.screen_stack:
            for line in screen.query("#guide").results(TextBlock):
                line.repaint()

    def decorate(self, screen: Screen[None]) -> None:
        assert isinstance(screen, View)
        screen.mount(TextBlock(lambda width: self._guide.lines(screen), id="guide"))
