"""The board's title, its rows, and what it says when it has none."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sayso import agents
from sayso.core import durations
from sayso.protocol.snapshot import SessionView, on_host
from sayso.ui.model import Model
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph, spread, width_of
from sayso.ui.render.palette import LEGEND, mark

# Below this width, rows are shortened and some hints are left to the help.
ROOMY_WIDTH = 50
_STATE_WIDTH = 11
_NARROW_INDENT = 2


def title(model: Model, companion: list[Part], width: int) -> Line:
    """The name, and the count of sessions in each state. Words are dropped until it fits."""
    style = model.palette.style
    name = ("sayso", style("amber", bold=True))
    left = [name, *companion, (f" {model.caption}", style("muted"))]
    if model.snapshot.alerts.muted_until is not None:
        left.append((" muted", style("violet")))
    long_counts = _state_counts(model, with_words=True)
    short_counts = _state_counts(model, with_words=False)
    for counts in (long_counts, short_counts):
        if width_of([*left, *counts]) < width:
            return Line(spread(left, counts, width))
    return Line(fit([name, *short_counts], width))


def _state_counts(model: Model, *, with_words: bool) -> list[Part]:
    counts = Counter(mark(session) for session in model.snapshot.sessions)
    parts = []
    for state_mark in LEGEND:
        if counts[state_mark]:
            text = f"  {state_mark.glyph} {counts[state_mark]}"
            if with_words:
                text += f" {state_mark.word}"
            parts.append((text, model.palette.style(state_mark.colour)))
    return parts


def session_rows(session: SessionView, model: Model, width: int) -> list[list[Part]]:
    return [_name_row(session, model, width), _activity_row(session, model, width)]


def _name_row(session: SessionView, model: Model, width: int) -> list[Part]:
    style = model.palette.style
    state_mark = mark(session)
    agent = agents.title(session.agent) if width >= ROOMY_WIDTH else session.agent
    left = [
        (str(state_mark).ljust(_STATE_WIDTH), style(state_mark.colour, bold=session.blocked)),
        (on_host(session.host, ""), style("cyan")),
        (session.project, style("text", bold=True)),
        (f"  {agent}", style("muted")),
        (f"  +{session.subagents}" if session.subagents else "", style("violet")),
    ]
    right = []
    if session.new_reply:
        right.append(("new ", style("green", bold=True)))
    right.append((f"{durations.age(model.age(session.since)):>3}", style("muted")))
    return spread(left, right, width)


def _activity_row(session: SessionView, model: Model, width: int) -> list[Part]:
    style = model.palette.style
    indent = _STATE_WIDTH if width >= ROOMY_WIDTH else _NARROW_INDENT
    left = [(" " * indent, PLAIN)]
    if session.blocked and not session.held:
        left.append(("in its own pane  ", style("amber")))
    elif session.hooks_problem:
        left.append(("no hooks  ", style("amber")))
    needs_reading = session.blocked or session.new_reply
    left.append((session.activity or session.title, PLAIN if needs_reading else style("muted")))
    right = _held_requests(session, model) if session.held else _pending_messages(session, model)
    return spread(left, right, width)


def _held_requests(session: SessionView, model: Model) -> list[Part]:
    text = f"×{session.held} " if session.held > 1 else ""
    deadlines = [request.deadline for request in model.requests_of(session.key) if request.deadline]
    if deadlines:
        text += durations.countdown(model.until(min(deadlines)))
    return [(text, model.palette.style("amber"))]


def _pending_messages(session: SessionView, model: Model) -> list[Part]:
    pending = [message for message in model.messages_to(session.key) if message.is_pending]
    if not pending:
        return []
    return [(f"✉ {len(pending)}", model.palette.style("cyan"))]


def hooks_problem(sessions: Iterable[SessionView], model: Model) -> Iterator[Line]:
    """Why the first of these sessions that has no hooks has none."""
    for session in sessions:
        if session.hooks_problem:
            amber = model.palette.style("amber")
            text = f"{on_host(session.host, session.project)}: {session.hooks_problem}"
            yield from paragraph(text, amber, gutter=(" ! ", amber))
            return


def first_steps(model: Model) -> Iterator[Line]:
    style = model.palette.style
    muted = style("muted")
    settings_key = (model.keymap.shown("settings"), style("blue", bold=True))
    yield Line([("No agents are running.", style("text", bold=True))])
    yield BLANK
    yield Line([("Press ", PLAIN), settings_key, (" and turn on your agents.", PLAIN)], gutter=("1  ", muted))
    yield Line([("Start one in another pane. Its requests appear here.", PLAIN)], gutter=("2  ", muted))
    yield BLANK
    yield Line([("No agent yet? Try ", muted), ("sayso demo", style("cyan")), (".", muted)])
