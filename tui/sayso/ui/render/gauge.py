"""How full something is."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from sayso import agents
from sayso.core.formatting import bar
from sayso.protocol.quota import QuotaWindow
from sayso.ui.render.lines import PLAIN, Line, Part, fit
from sayso.ui.render.palette import Palette

_PERCENT_WIDTH = 5
_RESET_WIDTH = 26
_MIN_BAR = 16
_MAX_BAR = 40
_AMBER_FROM = 0.7
_RED_FROM = 0.9


def gauge(share: float, width: int, palette: Palette, *, alarming: bool = True) -> list[Part]:
    filled = bar(share, width)
    if not alarming or share < _AMBER_FROM:
        colour = "blue"
    elif share < _RED_FROM:
        colour = "amber"
    else:
        colour = "red"
    return [(filled, palette.style(colour)), ("─" * (width - len(filled)), palette.style("line"))]


def quota_lines(windows: Sequence[QuotaWindow], now: float, width: int, palette: Palette) -> Iterator[Line]:
    """A gauge per window, under its agent's name. The reset time is beside it where there is room."""
    muted = palette.style("muted")
    name_width = min(width // 2, max(len(window.name) for window in windows) + 1)
    room = width - name_width - _PERCENT_WIDTH
    is_beside = room >= _MIN_BAR + _RESET_WIDTH
    if is_beside:
        room -= _RESET_WIDTH
    for agent, group in groupby(windows, lambda window: window.agent):
        yield Line([(agents.title(agent), palette.style("text", bold=True))])
        for window in group:
            filled = gauge(window.used_percent / 100, min(_MAX_BAR, room), palette)
            parts = [
                *fit([(window.name, muted)], name_width),
                (f"{window.used_percent:>3.0f}% ", PLAIN),
                *filled,
            ]
            when = window.reset_text(now)
            if is_beside:
                yield Line([*parts, (f"  {when}", muted)])
            else:
                yield Line(parts)
                indent = min(name_width + _PERCENT_WIDTH, max(0, width - len(when)))
                yield Line([(when, muted)], (" " * indent, PLAIN))
