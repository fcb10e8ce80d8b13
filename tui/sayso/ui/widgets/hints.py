"""The keys that work now, from the bindings. They wrap on a narrow screen, and can be clicked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from textual import events
from textual.message import Message

from sayso.config.keymap import BINDINGS
from sayso.ui.model import app_of
from sayso.ui.render.lines import PLAIN, Line, Part, width_of
from sayso.ui.widgets.text_block import TextBlock

_GAP = 2


@dataclass(frozen=True, slots=True)
class Hint:
    action: str
    label: str = ""
    colour: str = "blue"
    key: str = ""  # for a key that cannot be rebound


class Hints(TextBlock):
    class Clicked(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    def __init__(self, hints: Callable[[], Sequence[Hint]]) -> None:
        super().__init__(self._lines)
        self._hints = hints
        self._places: list[tuple[int, range, str]] = []

    def _lines(self, width: int) -> Iterator[Line]:
        model, row, y = app_of(self).model, list[Part](), 0
        self._places = []
        for hint in self._hints():
            parts = [
                (hint.key or model.keymap.shown(hint.action), model.palette.style(hint.colour, bold=True)),
                (" " + (hint.label or BINDINGS[hint.action].label), model.palette.style("muted")),
            ]
            if row and width_of([*row, *parts]) + _GAP > width:
                yield Line(row)
                row, y = [], y + 1
            row += [(" " * _GAP, PLAIN)] if row else []
            self._places.append((y, range(width_of(row), width_of([*row, *parts])), hint.action))
            row += parts
        yield Line(row)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        for y, columns, action in self._places:
            if offset is not None and offset.y == y and offset.x in columns:
                self.post_message(self.Clicked(action))
