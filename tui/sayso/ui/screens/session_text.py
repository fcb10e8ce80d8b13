"""The lines that describe a session and its messages."""

from collections.abc import Iterator

from sayso import agents
from sayso.core import durations
from sayso.core.formatting import compact
from sayso.core.text import one_line
from sayso.protocol.results import SessionDetail
from sayso.protocol.snapshot import Delivery, MessageView, SessionView
from sayso.storage.paths import tilde
from sayso.ui.model import Model
from sayso.ui.render import markdown
from sayso.ui.render.gauge import gauge
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph
from sayso.ui.render.palette import MARKS, Palette, mark

_LABEL_WIDTH = 10
_STATE_WIDTH = 12
_GAUGE_WIDTH = 10
_MAX_ACTIVITY_LENGTH = 120
_MAX_MESSAGE_LENGTH = 300
_PEEK_GUTTER = "▎ "


def delivery_text(message: MessageView) -> str:
    return f"{message.state}: {message.why}" if message.why else str(message.state)


def _delivery_colour(message: MessageView) -> str:
    if message.is_pending:
        return "cyan"
    return "green" if message.state is Delivery.ARRIVED else "red"


def message_lines(session_key: str, model: Model) -> Iterator[Line]:
    """The session's messages, each with how its delivery went."""
    for message in model.messages_to(session_key):
        style = model.palette.style(_delivery_colour(message))
        yield Line([(delivery_text(message), style)], gutter=("✉ ", style))
        yield Line([(one_line(message.text, _MAX_MESSAGE_LENGTH), PLAIN)], gutter=("  ", PLAIN))
        yield BLANK


def describe(session: SessionView, detail: SessionDetail | None, model: Model, width: int) -> Iterator[Line]:
    """`detail` is None until the hub has sent it."""
    palette = model.palette
    muted = palette.style("muted")
    session_mark = mark(session)
    since = f"  {durations.ago(model.age(session.since))}, from its {session.source}"
    yield _heading(session.title or session.project, palette)
    yield Line([(str(session_mark), palette.style(session_mark.colour, bold=True)), (since, muted)])
    yield BLANK
    if model.peeking:
        yield from _peek_lines(session, detail, palette, width)
        yield BLANK
    yield from message_lines(session.key, model)
    for label, value in _facts(session, detail).items():
        if value:
            yield _labelled(label, [(str(value), PLAIN)], palette)
    if detail:
        yield from _detail_lines(detail, model, width)
    if session.blocked and not session.held:
        yield BLANK
        yield from paragraph("It is asking in its own pane, so Sayso cannot answer this one.", muted)


def _heading(text: str, palette: Palette) -> Line:
    return Line([(text, palette.style("text", bold=True))])


def _labelled(label: str, parts: list[Part], palette: Palette) -> Line:
    return Line(parts, gutter=(label.ljust(_LABEL_WIDTH), palette.style("muted")))


def _peek_lines(
    session: SessionView, detail: SessionDetail | None, palette: Palette, width: int
) -> Iterator[Line]:
    if detail and detail.peek:
        text = detail.peek
    elif session.pane:
        text = "…"
    else:
        text = "It is in no known tmux pane."
    for line in text.split("\n"):
        parts = fit([(line, PLAIN)], width - len(_PEEK_GUTTER))
        yield Line(parts, gutter=(_PEEK_GUTTER, palette.style("line")))


def _facts(session: SessionView, detail: SessionDetail | None) -> dict[str, str | int | None]:
    """By label, in the order in which they are shown. Empty ones are left out."""
    process = []
    if session.pid:
        process.append(f"pid {session.pid}")
    if session.pane:
        process.append(f"pane {session.pane}")
    return {
        "now": None if session.turn_ended else one_line(session.activity, _MAX_ACTIVITY_LENGTH),
        "agent": agents.label(session.agent),
        "host": session.host,
        "folder": tilde(session.cwd),
        "branch": detail.branch if detail else None,
        "model": detail.model if detail else None,
        "mode": session.mode,
        "subagents": session.subagents,
        "process": ", ".join(process),
        "tokens": compact(detail.tokens) if detail and detail.tokens else None,
    }


def _detail_lines(detail: SessionDetail, model: Model, width: int) -> Iterator[Line]:
    palette = model.palette
    if detail.context_used:
        yield _labelled(
            "context", _context_parts(detail.context_used, detail.context_window, palette), palette
        )
    if detail.reply:
        yield BLANK
        yield _heading("Last reply", palette)
        yield from markdown.render(detail.reply, width, palette)
    yield BLANK
    yield _heading("Timeline", palette)
    for moment in reversed(detail.timeline):
        state_mark = MARKS[moment.state]
        parts = [
            (str(state_mark).ljust(_STATE_WIDTH), palette.style(state_mark.colour)),
            (moment.source, palette.style("muted")),
        ]
        yield _labelled(durations.ago(model.age(moment.at)), parts, palette)


def _context_parts(used: int, limit: int | None, palette: Palette) -> list[Part]:
    if not limit:
        return [(f"{compact(used)} tokens", PLAIN)]
    share = min(1.0, used / limit)
    return [(f"{share:.0%} of {compact(limit)} ", PLAIN), *gauge(share, _GAUGE_WIDTH, palette)]
