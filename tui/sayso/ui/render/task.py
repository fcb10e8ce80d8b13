"""What a session is working on, in a few rows."""

from collections.abc import Iterator
from itertools import islice

from sayso.protocol.conversation import Task
from sayso.ui.render.lines import PLAIN, Line, fit, spread, wrap
from sayso.ui.render.palette import Palette

_LABEL_WIDTH = len("task ")


def task_lines(task: Task, palette: Palette, width: int, *, rows: int) -> Iterator[Line]:
    """The message is cut after so many rows, and the todo after one."""
    muted = palette.style("muted")
    room = width - _LABEL_WIDTH
    label = "task "
    for text in _first_rows(" ".join(task.message.split()), room, rows):
        yield Line(fit([(label, muted), (text, PLAIN)], width))
        label = " " * _LABEL_WIDTH
    if task.todo:
        progress = f"{task.todos_done}/{task.todos} done" if task.todos and rows > 1 else ""
        yield Line(spread([("todo ", muted), (task.todo, PLAIN)], [(progress, muted)], width))


def _first_rows(text: str, width: int, count: int) -> list[str]:
    """The last of them goes on past the width, if there is more."""
    if not text:
        return []
    rows = islice(wrap(Line([(text, PLAIN)]), width), count + 1)
    texts = ["".join(part for part, _ in row.parts) for row in rows]
    if len(texts) > count:
        texts[-2:] = ["".join(texts[-2:])]
    return texts
