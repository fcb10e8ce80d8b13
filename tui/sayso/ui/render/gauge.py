"""How full something is."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from sayso import agents
from sayso.core.formatting import bar
from sayso.protocol.quota import QuotaWindow
from sayso.ui.render.lines import PLAIN, Line, Part, fit
from sayso.ui.render.palette import Palette

_FIGURE = 5
_RESET = 26
_SHORTEST_BAR = 16
_LONGEST_BAR = 40


def gauge(share: float, width: int, palette: Palette, *, alarming: bool = True) -> list[Part]:
    filled = bar(share, width)
    colour = "blue" if share < 0.7 or not alarming else "amber" if share < 0.9 else "red"
    return [(filled, palette.style(colour)), ("─" * (width - len(filled)), palette.style("line"))]


def quota_lines(windows: Sequence[QuotaWindow], now: float, width: int, palette: Palette) -> Iterator[Line]:
    """A gauge per window, under its agent's name. The reset time is beside it where there is room."""
    muted = palette.style("muted")
    label = min(width // 2, max(len(window.name) for window in windows) + 1)
    room = width - label - _FIGURE
    is_beside = room >= _SHORTEST_BAR + _RESET
    for agent, group in groupby(windows, lambda window: window.agent):
        yield Line([(agents.title(agent), palette.style("text", bold=True))])
        for window in group:
            meter = gauge(window.used_percent / 100, min(_LONGEST_BAR, room - _RESET * is_beside), palette)
            parts = [*fit([(window.name, muted)], label), (f"{window.used_percent:>3.0f}% ", PLAIN), *meter]
            when = window.reset_text(now)
            if is_beside:
                yield Line([*parts, (f"  {when}", muted)])
            else:
                yield Line(parts)
                yield Line([(when, muted)], (" " * min(label + _FIGURE, max(0, width - len(when))), PLAIN))
