"""Infers from an agent's child processes what became of its calls, where no hook or file reports it."""

import math
import re
from collections.abc import Iterator, Sequence

from sayso.core.events import LONGEST_SUMMARY, Event, Kind, Process, Source
from sayso.core.states import State, has_faded
from sayso.system import processes

# Start times are counted in clock ticks, so a child can seem slightly older than its call.
# `processes.START_TIME_SLACK` would be too wide here: it would take in the children of the call before.
_CLOCK_TICK_SLACK = 0.1
# What precedes a command that is run: nothing, a shell's `-c`, `eval`, a separator or an opening bracket.
_COMMAND_START = r"(?:^|(?: -\w*c|eval|[;&({]) )"
_COMMAND_END = r"(?:$| ?[;&)}<])"


def infer(
    calls: Sequence[Event], agent: Process, now: float, shell_tools: Sequence[str], *, may_be_over: bool
) -> Iterator[Event]:
    """A start for each call that a child runs, and an end for an old call that has no child.

    `calls` are the events of the calls that are not known to have started, oldest first.
    Ends are inferred only with `may_be_over`, which is for an agent whose calls can end unreported.
    """
    overdue = None
    # Only the oldest call: ending a later one would also end the requests before it.
    if may_be_over and calls and has_faded(State.WORKING, now - calls[0].at):
        overdue = calls[0]
    if overdue is None and not any(event.call.tool in shell_tools for event in calls):
        return

    children = processes.descendants(agent.pid)
    for event in calls:
        newer_children = [child for child in children if child.started >= event.at - _CLOCK_TICK_SLACK]
        is_command = event.call.tool in shell_tools
        if is_command and any(_is_running(child, event.call.summary) for child in newer_children):
            yield Event(Kind.CALL_STARTED, now, Source.PROCESS, event.subagent, event.call)
        elif event is overdue and not newer_children:
            # Dated just after the call, so that it settles no request about it and hides nothing newer.
            at = math.nextafter(event.at, math.inf)
            yield Event(Kind.INTERRUPTED, at, Source.PROCESS, event.subagent, label="no news")


def _unquoted(command: str) -> str:
    """The command without the quoting that a wrapper adds or a shell removes."""
    return " ".join(re.sub(r"""['"\\]""", "", command).split())


def _is_running(child: Process, command: str) -> bool:
    """Whether the child runs the command, directly or through a shell.

    A command line that only mentions the command, as a hook's may, does not count.
    """
    command_line = _unquoted(" ".join(processes.arguments(child.pid)))
    wanted = _unquoted(command)
    if not wanted or "/sayso/" in command_line:
        return False
    pattern = _COMMAND_START + re.escape(wanted)
    is_truncated = len(command) >= LONGEST_SUMMARY
    if not is_truncated:
        pattern += _COMMAND_END
    return re.search(pattern, command_line) is not None
