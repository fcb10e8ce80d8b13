"""An agent's Markdown as lines. Nothing in it is hidden, and nothing in it is a link."""

import io
from collections.abc import Iterator

from rich.console import Console
from rich.style import Style
from rich.theme import Theme

from sayso.core.text import visible
from sayso.ui.render.lines import PLAIN, Line, paragraph
from sayso.ui.render.palette import Palette

# Rendering is not incremental, so a longer text is shown as it is.
_MAX_RENDERED = 50_000


def render(text: str, width: int, palette: Palette) -> Iterator[Line]:
    if len(text) > _MAX_RENDERED:
        yield from paragraph(text)
        return
    # Imported late, because they would delay the first frame.
    from markdown_it import MarkdownIt
    from rich.markdown import Heading, Markdown

    class LeftHeading(Heading):
        LEVEL_ALIGN = dict.fromkeys(Heading.LEVEL_ALIGN, "left")

    document = Markdown("", code_theme="ansi_dark" if palette.is_dark else "ansi_light", hyperlinks=False)
    document.elements = {**Markdown.elements, "heading_open": LeftHeading}  # type: ignore[misc]
    # HTML, images and link definitions would be dropped or cut short, so they stay plain text.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    document.parsed = parser.disable(["reference", "image"]).parse(visible(text.replace("\r\n", "\n")))
    console = Console(file=io.StringIO(), width=max(8, width), theme=_theme(palette), emoji=False)
    for row in console.render_lines(document, pad=False):
        yield Line([(segment.text, segment.style or PLAIN) for segment in row])


def _theme(palette: Palette) -> Theme:
    styles: dict[str, Style] = {f"h{level}": palette.style("blue", bold=True) for level in range(1, 7)}
    styles |= dict.fromkeys(("code", "link", "link_url"), palette.style("cyan"))
    styles |= dict.fromkeys(("item.bullet", "item.number", "block_quote", "hr"), palette.style("muted"))
    styles |= {"table.border": palette.style("line"), "table.header": Style(bold=True)}
    return Theme({f"markdown.{name}": style for name, style in styles.items()})
