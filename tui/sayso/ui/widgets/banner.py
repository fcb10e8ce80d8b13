"""What must be seen from the board: requests that wait, and hubs that cannot be heard."""

from collections.abc import Callable, Iterator

from rich.style import Style

from sayso.ui.model import app_of
from sayso.ui.render.lines import PLAIN, Line, fit, spread
from sayso.ui.widgets.text_block import TextBlock

_MOST_HOSTS = 3


class Banner(TextBlock):
    def __init__(self, is_typing: Callable[[], bool], *, hosts: bool = True) -> None:
        super().__init__(self._lines, id="banner")
        self._is_typing = is_typing
        self._hosts = hosts

    def _lines(self, width: int) -> Iterator[Line]:
        model = app_of(self).model
        palette, requests = model.palette, model.snapshot.requests
        red = palette.style("red")
        if model.link.trouble:
            yield Line([(f"{model.link.trouble}.", red)], (" ⊘ ", red))
        down = [host for host in model.snapshot.hosts if self._hosts and not host.up]
        for host in down[:_MOST_HOSTS]:
            style = red if host.problem else palette.style("muted")
            words = [(f"{host.name}: {host.problem or 'connecting…'}", style)]
            # Only a lone problem is worth several rows. The settings have each in full.
            whole = len(down) == 1 and self.app.size.height >= 15
            yield Line(words if whole else fit(words, width - 3), (" ⊘ ", style))
        if requests:
            count = "1 request waits" if len(requests) == 1 else f"{len(requests)} requests wait"
            how = "" if self._is_typing() else f"{model.keymap.shown('next')}{' to answer' * (width >= 36)} "
            loud = Style(color=palette.background, bgcolor=palette.amber, bold=True)
            yield Line(spread([(f" ◆ {count}", PLAIN)], [(how, PLAIN)], width), fill=loud)
