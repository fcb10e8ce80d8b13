"""The words around a card's body."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import cell_len
from rich.text import Text

from sayso import agents
from sayso.config.keymap import BINDINGS
from sayso.core import durations
from sayso.core.request import Outcome, Prompt
from sayso.core.text import one_line
from sayso.protocol.snapshot import EndingView, RequestView, on_host
from sayso.storage.paths import tilde
from sayso.ui.model import Model
from sayso.ui.render.lines import Line, fit, paragraph, spread, wrap
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hint

_URGENT = 10
_CLOCK = len(" no limit")
_KINDS = {"question": "Question", "plan": "Plan"}
_ANSWERERS = {"cli": "Answered from the command line.", "rule": "A new rule answered it."}


def labels(request: RequestView, model: Model) -> tuple[Text, Text]:
    """The frame's title, and the place in the queue."""
    queue = [each.id for each in model.snapshot.requests]
    status = (
        ["may be settled"] * request.may_be_settled + [f"{queue.index(request.id) + 1} of {len(queue)}"]
        if request.id in queue
        else []
    )
    return Text(one_line(f"{agents.title(request.agent)} · {on_host(request.host, request.project)}")), Text(
        " · ".join(status)
    )


def _afterwards(request: RequestView) -> str:
    if request.prompt is Prompt.SOFT_GATE:
        return "the call goes ahead, as it would without Sayso"
    return f"{agents.title(request.agent)} asks in its own pane"


def _tool(request: RequestView) -> str:
    return _KINDS.get(request.kind, request.tool)


def heading(request: RequestView, ended: EndingView | None, model: Model, width: int) -> Line:
    palette = model.palette
    if ended:
        return Line([(ended.outcome.capitalize(), palette.style("text", bold=True))])
    left = None if request.deadline is None else model.until(request.deadline)
    clock = "no limit" if left is None else durations.countdown(left)
    urgency = palette.style("red" if left is not None and left <= _URGENT else "amber", bold=True)
    return Line(spread([(_tool(request), palette.style("blue", bold=True))], [(clock, urgency)], width))


def about(request: RequestView, model: Model, width: int) -> Iterator[Line]:
    """Who asks and where, and what a gate will do."""
    palette = model.palette
    if cell_len(_tool(request)) > width - _CLOCK:
        yield Line([(request.tool[:200], palette.style("blue"))])
    asker = f"subagent {request.subagent} · " if request.subagent else ""
    yield Line(fit([(asker, palette.style("violet")), (tilde(request.cwd), palette.style("muted"))], width))
    if request.prompt.is_gate:
        yield from paragraph(f"Gate: at 0:00, {_afterwards(request)}.", palette.style("violet"))


def notice(request: RequestView, ended: EndingView, model: Model, width: int) -> Iterator[Line]:
    if ended.outcome is Outcome.EXPIRED:
        why = f"The time ran out, so {_afterwards(request)}."
    elif ended.why:
        why = f"{ended.why[0].upper()}{ended.why[1:]}."
    else:
        why = _ANSWERERS.get(ended.by, "Answered in another view.")
    yield from paragraph(why)
    yield Line(fit([(f"{request.tool}: {request.summary}", model.palette.style("muted"))], width))


def foot(remark: str, body: Document, model: Model, width: int, *, brief: bool) -> Iterator[Line]:
    """Sayso's own news, a remark, and how much of the body is off screen. A brief one has one row."""
    style, (above, below) = model.palette.style("amber"), body.off_screen
    news = model.recent_toasts()
    more = f"↓ {below:,}{'' if body.complete else '+'}"
    count = "  ".join(
        [f"↑ {above:,} above"] * bool(above) + [f"{more} more line{'s' * (below > 1)}"] * bool(below)
    )
    if brief:
        remark = remark or "".join(news[-1:])
    elif news:
        rows = (
            row
            for text in news
            for line in paragraph(text, style, ("! ", style))
            for row in wrap(line, width)
        )
        yield from (Line(row.parts) for row in islice(rows, max(1, body.app.size.height // 5)))
    if len(count) + len(remark) >= width:
        count = " ".join([f"↑ {above:,}"] * bool(above) + [more] * bool(below))
    if not brief and remark and len(count) + len(remark) >= width:
        yield from paragraph(remark, style)
        remark = ""
        if not count:
            return
    yield Line(spread([(remark, style)], [(count, style)], width))


def fitting(hints: Sequence[Hint], model: Model, width: int) -> list[Hint]:
    """As many as fit in one row, and the way to the rest."""

    def length(row: Sequence[Hint]) -> int:
        words = (
            f"{model.keymap.shown(hint.action)} {hint.label or BINDINGS[hint.action].label}" for hint in row
        )
        return cell_len("  ".join(words))

    rows = (list(hints), *([*hints[:count], Hint("help")] for count in range(len(hints) - 1, 0, -1)))
    return next((row for row in rows if length(row) <= width), list(hints[:1]))
