"""How each part of a request is drawn."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.style import Style

from sayso.core.risk_label import Risk
from sayso.protocol.results import Block
from sayso.ui.render import markdown
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, paragraph, split
from sayso.ui.render.palette import Palette

_NARROW = 50
_LONGEST_LABEL = 16
_SHELL_COLOURS = {
    "command": "blue",
    "flag": "cyan",
    "string": "green",
    "variable": "violet",
    "operator": "amber",
    "keyword": "violet",
    "comment": "muted",
}
_HUNK = re.compile(r"@@ -(\d{1,12})\S* \+(\d{1,12})")


def risks(found: Sequence[Risk], palette: Palette) -> Iterator[Line]:
    loud = palette.style("red", bold=True)
    for risk in found:
        yield Line([(f"{risk.label}  ", loud), (risk.why, palette.style("red"))], ("▲ ", loud))
    if found:
        yield BLANK


def render(blocks: Iterable[Block], width: int, palette: Palette) -> Iterator[Line]:
    blocks = list(blocks)
    labels = max((len(block.label) for block in blocks if block.kind == "field"), default=0)
    for number, block in enumerate(blocks):
        if number and not block.kind == blocks[number - 1].kind == "field":
            yield BLANK
        if block.kind == "shell":
            yield from _shell(block, palette)
        elif block.kind == "diff":
            yield from _file(block, width, palette)
        elif block.kind == "url":
            yield Line([(block.label or "no host", palette.style("amber", bold=True))])
            yield from paragraph(block.text)
        elif block.kind == "markdown":
            yield from markdown.render(block.text, width, palette)
        else:
            yield from field(block.label, block.text, labels, width, palette)
    if not blocks:
        yield Line([("No arguments", palette.style("muted"))])


def field(label: str, value: str, labels: int, width: int, palette: Palette) -> Iterator[Line]:
    """A value beside its label, or under it where there is little room."""
    muted = palette.style("muted")
    if labels > _LONGEST_LABEL or (width < _NARROW and labels > width // 4):
        yield Line([(label, muted)])
        yield from paragraph(value, gutter=("  ", PLAIN))
    else:
        yield from paragraph(value, gutter=(f"{label:<{labels}}  ", muted))


def _coloured(block: Block, palette: Palette) -> Iterator[Part]:
    at = 0
    for span in block.spans:
        if at <= span.start < span.end:
            yield block.text[at : span.start], PLAIN
            colour = _SHELL_COLOURS.get(span.kind, "text")
            yield block.text[span.start : span.end], palette.style(colour, bold=span.kind == "command")
            at = span.end
    yield block.text[at:], PLAIN


def _shell(block: Block, palette: Palette) -> Iterator[Line]:
    parts, gutter = list[Part](), ("$ ", palette.style("muted"))
    for text, style in _coloured(block, palette):
        for number, piece in enumerate(split(text)):
            if number:
                yield Line(parts, gutter)
                parts, gutter = [], ("  ", PLAIN)
            parts.append((piece, style))
    yield Line(parts, gutter)


def _file(block: Block, width: int, palette: Palette) -> Iterator[Line]:
    added, removed = (("\n" + block.text).count(f"\n{sign}") for sign in "+-")
    yield Line(
        [
            (block.label, palette.style("text", bold=True)),
            (f"  {block.note}" * bool(block.note), palette.style("amber")),
            (f"  +{added:,}" * bool(added), palette.style("green")),
            (f"  -{removed:,}" * bool(removed), palette.style("red")),
        ]
    )
    yield from diff(block.text, width, palette)


def diff(text: str, width: int, palette: Palette) -> Iterator[Line]:
    """The hunks of a unified diff, with both line numbers, or one where there is little room."""
    muted, last = palette.style("muted"), _HUNK.match(text, text.rfind("\n@@ -") + 1)
    digits = len(str(max(map(int, last.groups())) + text.count("\n", last.start()))) if last else 0
    looks = {"+": ("green", palette.added), "-": ("red", palette.removed)}
    old = new = 0
    for number, line in enumerate(split(text.removesuffix("\n")) if text else ()):
        sign = line[:1]
        if sign == "@":
            old, new = map(int, found.groups()) if (found := _HUNK.match(line)) else (0, 0)
            if number:
                yield Line([("⋯", muted)])
        elif sign not in " +-":
            yield Line([(line, muted)])
        else:
            both = [str(at) if at and sign != other else "" for at, other in ((old, "+"), (new, "-"))]
            shown = both if width >= _NARROW else [both[1] or both[0]]
            numbers = "".join(f"{each:>{digits}} " for each in shown) if digits else ""
            colour, fill = looks.get(sign, ("muted", None))
            yield Line(
                [(line[1:], PLAIN)], (f"{numbers}{sign or ' '} ", palette.style(colour)), Style(bgcolor=fill)
            )
            old, new = old + bool(old and sign != "+"), new + bool(new and sign != "-")
