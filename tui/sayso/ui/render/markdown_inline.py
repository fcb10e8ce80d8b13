"""The styles within a line of Markdown. Every character stays, except the `**` around a bold phrase."""

import re

from rich.style import Style

from sayso.ui.render.lines import Part
from sayso.ui.render.palette import Palette

# A longer line is left plain, so that no search in it takes long.
MAX_STYLED_LENGTH = 2000
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,3}+)(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
# Stars count only around whole words, so that `src/**/*.py` and `2**8` are left alone.
_OPENS = r"(?<![^\s(\[（，。：])"
_CLOSES = r"(?=$|[\s)\]），。：]|[.,:;!?](?:\s|$))"
_SPAN = re.compile(
    rf"{CODE_SPAN}"
    rf"|{_OPENS}\*\*(?P<bold>[\w`\[][^*]*+)(?<![\s/\\])\*\*{_CLOSES}"
    rf"|{_OPENS}(?P<italic>\*\w[^*`]*+(?<!\s)\*){_CLOSES}"
    r"|(?P<url>https?://[^\s<>()`*]++)"
)
_BOLD = Style(bold=True)
_ITALIC = Style(italic=True)


def styled(text: str, style: Style, palette: Palette) -> list[Part]:
    parts: list[Part] = []
    position = 0
    for span in _SPAN.finditer(text):
        parts.append((text[position : span.start()], style))
        position = span.end()
        if span["code"]:
            ticks = (span["ticks"], palette.style("muted"))
            parts += [ticks, (span["code"], style + palette.style("cyan")), ticks]
        elif span["bold"]:
            parts += styled(span["bold"], style + _BOLD, palette)
        elif span["italic"]:
            parts.append((span[0], style + _ITALIC))
        else:
            parts.append((span[0], style + palette.style("cyan")))
    parts.append((text[position:], style))
    return parts
