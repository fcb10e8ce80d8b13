"""A session's two rows on the board, and a repository's heading."""

from sayso import agents
from sayso.core import durations
from sayso.protocol.snapshot import SessionView, on_host
from sayso.ui.model import Model
from sayso.ui.render.counts import line_counts
from sayso.ui.render.lines import PLAIN, Part, fit, spread, width_of
from sayso.ui.render.palette import mark
from sayso.ui.screens.board_order import Group
from sayso.ui.screens.board_text import ROOMY_WIDTH

STATE_WIDTH = 11
_NARROW_INDENT = 2
# From this width on, a row with a title has room for its agent's full name too.
_WIDE = 76
_BRANCH_SHARE = 3  # a branch takes at most a third of the row


def heading(group: Group, model: Model, width: int) -> list[Part]:
    style = model.palette.style
    name = (f" {group.name} ", style("text", bold=True))
    lead = ("─" * (STATE_WIDTH - 1), style("line"))
    count = f" {group.worktrees} worktrees" if group.worktrees > 1 else ""
    rule = "─" * (width - width_of([lead, name]) - len(count))
    return fit([lead, name, (rule, style("line")), (count, style("muted"))], width)


def session_rows(session: SessionView, group: Group | None, model: Model, width: int) -> list[list[Part]]:
    """Under a group's heading, a line joins the rows to it."""
    line = model.palette.style("line")
    if group is None:
        upper, lower = "", ""
    elif session.key == group.members[-1]:
        upper, lower = "└ ", "  "
    else:
        upper, lower = "├ ", "│ "
    return [
        _name_row(session, (upper, line), model, width),
        _activity_row(session, (indent(width, lower), line), model, width),
    ]


def indent(width: int, guide: str = "") -> str:
    """What stands before an item's second row."""
    return " " * STATE_WIDTH + guide if width >= ROOMY_WIDTH else " " * _NARROW_INDENT


def _name_row(session: SessionView, guide: Part, model: Model, width: int) -> list[Part]:
    style = model.palette.style
    state_mark = mark(session)
    left = [(str(state_mark).ljust(STATE_WIDTH), style(state_mark.colour, bold=session.blocked)), guide]
    if session.pinned:
        left.append(("★ ", style("amber")))
    is_grouped = bool(guide[0])
    left += _names(session, model, is_grouped=is_grouped)
    right = []
    if session.subagents:
        right.append((f"+{session.subagents}  ", style("violet")))
    if width >= ROOMY_WIDTH:
        agent = session.agent if session.label and width < _WIDE else agents.title(session.agent)
        right.append((f" {agent}  ", style("muted")))
    elif not session.label:
        left.append((f"  {session.agent}", style("muted")))
    if session.new_reply and not session.has_question:
        right.append(("new ", style("green", bold=True)))
    right.append((f"{durations.age(model.age(session.since)):>3}", style("muted")))
    return spread(left, right, width)


def _names(session: SessionView, model: Model, *, is_grouped: bool) -> list[Part]:
    style = model.palette.style
    if is_grouped:  # the heading names the project
        return [(session.label or session.project, style("text", bold=bool(session.name)))]
    names = [(on_host(session.host, ""), style("cyan")), (session.project, style("text", bold=True))]
    if session.label:
        names.append((f"  {session.label}", style("text", bold=bool(session.name))))
    return names


def _activity_row(session: SessionView, indent: Part, model: Model, width: int) -> list[Part]:
    style = model.palette.style
    left = [indent]
    if session.blocked and not session.held:
        left.append(("in its own pane  ", style("amber")))
    elif session.hooks_problem:
        left.append(("no hooks  ", style("amber")))
    needs_reading = session.blocked or session.new_reply or session.has_question
    left.append((session.activity, PLAIN if needs_reading else style("muted")))
    right = []
    # In a narrow row, what the user is asked matters more.
    if width >= ROOMY_WIDTH or not (session.blocked or session.has_question):
        right += _tree(session, model, width)
    waiting = _held_requests(session, model) if session.held else _pending_messages(session, model)
    if right and width_of(waiting):
        right.append(("  ", PLAIN))
    return spread(left, [*right, *waiting], width)


def _tree(session: SessionView, model: Model, width: int) -> list[Part]:
    tree = session.tree
    if tree is None:
        return []
    style = model.palette.style
    branch = [(f" {tree.branch}", style("cyan"))]
    branch = fit(branch, min(width_of(branch), width // _BRANCH_SHARE))
    if not tree.files:
        return branch
    # Binary files and renames have no lines to count.
    counts = line_counts(tree.added, tree.removed, model.palette) or [(" ±", style("muted"))]
    if not model.sharing_tree_with(session):
        return [*branch, *counts]
    shared = [(" tree", style("muted")), *counts]
    return [*branch, *shared] if width >= ROOMY_WIDTH else shared


def _held_requests(session: SessionView, model: Model) -> list[Part]:
    text = f"×{session.held} " if session.held > 1 else ""
    requests = model.requests_of(session.key)
    deadlines = [request.deadline for request in requests if request.deadline]
    kept = [request for request in requests if request.is_kept]
    if deadlines:
        text += durations.countdown(model.until(min(deadlines)))
    elif kept:
        text += durations.waited(model.waited(kept[0]))
    return [(text, model.palette.style("amber"))]


def _pending_messages(session: SessionView, model: Model) -> list[Part]:
    pending = [message for message in model.messages_to(session.key) if message.is_pending]
    if not pending:
        return []
    return [(f"✉ {len(pending)}", model.palette.style("cyan"))]
