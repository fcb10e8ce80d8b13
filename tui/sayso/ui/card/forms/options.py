"""A numbered option, as questions and grants draw it."""

from collections.abc import Iterator

from rich.style import Style

from sayso.ui.render.lines import PLAIN, Line, split
from sayso.ui.render.palette import Palette


def option(
    index: int, mark: str, label: str, about: str, palette: Palette, *, chosen: bool, current: bool
) -> Iterator[Line]:
    fill = Style(bgcolor=palette.raised) if current else PLAIN
    gutter = f"{'▌' if current else ' '}{index + 1} {mark} "
    colour = palette.style("green" if chosen else "blue", bold=True)
    yield Line([(label, palette.style("text", bold=chosen))], (gutter, colour), fill, index, current)
    for line in split(about) if about else ():
        yield Line(
            [(line, palette.style("muted"))], (gutter[0].ljust(len(gutter)), colour), fill, index, current
        )
