"""The lines of a session's conversation."""

from collections.abc import Iterator, Sequence

from sayso.core import durations
from sayso.protocol.conversation import Entry
from sayso.ui.model import Model
from sayso.ui.render import markdown
from sayso.ui.render.lines import PLAIN, Line, Part, fit, split, wrap

_AGE_WIDTH = 4
_GUTTER_WIDTH = _AGE_WIDTH + 2


def entry_lines(entries: Sequence[Entry], model: Model, width: int, *, is_brief: bool) -> Iterator[Line]:
    """A call takes one row, and if `is_brief`, so does every entry. An age shows where it changes."""
    last_age = ""
    for entry in entries:
        age = durations.age(model.age(entry.at)) if entry.at else ""
        shown_age = "" if age == last_age else age
        last_age = age
        glyph, colour = _mark(entry)
        gutter = [
            (shown_age.ljust(_AGE_WIDTH), model.palette.style("muted")),
            (f"{glyph} ", model.palette.style(colour, bold=True)),
        ]
        for parts in _rows(entry, model, width - _GUTTER_WIDTH, is_brief=is_brief):
            yield Line([*gutter, *parts])
            gutter = [(" " * _GUTTER_WIDTH, PLAIN)]


def _mark(entry: Entry) -> tuple[str, str]:
    if entry.kind == "message":
        return "›", "amber"
    if entry.kind == "reply":
        return "●", "text"
    return ("✗", "red") if entry.failed else ("·", "muted")


def _rows(entry: Entry, model: Model, width: int, *, is_brief: bool) -> Iterator[Sequence[Part]]:
    style = model.palette.style
    if entry.kind == "call":
        yield fit([(f"{entry.tool} ", style("blue")), (entry.text, style("muted"))], width)
        return
    if entry.kind == "reply":
        lines = markdown.render(entry.text, width, model.palette)
    else:
        lines = (Line([(text, style("amber"))]) for text in split(entry.text))
    for line in lines:
        if is_brief:
            yield fit([line.gutter, *line.parts], width)
            return
        for row in wrap(line, width):
            yield row.parts
