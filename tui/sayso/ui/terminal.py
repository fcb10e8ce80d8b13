"""Coping with a terminal that has no Unicode."""

import locale
import os
import re

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

# Curly quotes must not become straight ones, which would make a command look quoted.
_LOOKALIKES = {
    glyph: plain
    for plain, glyphs in (
        ("-", "─━–—−·▁▂▃"),
        ("|", "│┃▌▎▏▊▕▐"),
        ("+", "±╭╮╰╯┌┐└┘├┤✓"),
        ("#", "█▇▆▅▄■▉▓"),
        ("*", "●•★“”‘’"),
        ("o", "○◎□"),
        ("!", "◆▲"),
        ("x", "✗×⊘"),
        ("~", "…⋯◐"),
        (".", "░▒"),
        ("<", "‹←⏎"),
        (">", "›→"),
        ("^", "↑"),
        ("v", "↓"),
        ("@", "✉"),
        (" ", "\xa0"),
    )
    for glyph in glyphs
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def has_unicode() -> bool:
    # Not Python's own encoding, which is UTF-8 in the C locale too. With no locale named, most terminals are.
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or ""
    has_own_ctype = os.environ.get("LC_CTYPE", "C") not in ("C", "C.UTF-8")
    if name in ("C", "POSIX") and not has_own_ctype:
        return False
    encoding = name.partition(".")[2] or locale.getencoding()
    return encoding.lower().replace("-", "").startswith("utf8")


def _lookalike(match: re.Match[str]) -> str:
    glyph = match[0]
    return _LOOKALIKES.get(glyph) or "?" * cell_len(glyph)


class AsciiOnly(LineFilter):
    """Replaces every other character with ASCII of the same width."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(_NOT_ASCII.sub(_lookalike, text), style, ctrl) for text, style, ctrl in segments]
