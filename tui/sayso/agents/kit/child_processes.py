"""What an agent's child processes say about its calls, where no hook or file tells."""

import math
import re
from collections.abc import Iterator, Sequence

from sayso.core.events import LONGEST_SUMMARY, Event, Kind, Process, Source
from sayso.core.states import State, has_faded
from sayso.system import processes

# Start times are counted in clock ticks.
_START_SLACK = 0.1


def infer(
    calls: Sequence[Event], agent: Process, now: float, shells: Sequence[str], *, may_be_over: bool
) -> Iterator[Event]:
    """`may_be_over` is for an agent whose calls can end without a word."""

    def is_overdue(made: Event) -> bool:
        # Only the oldest: the end of a later one would take earlier requests with it.
        return may_be_over and made is calls[0] and has_faded(State.WORKING, now - made.at)

    if not any(made.call.tool in shells or is_overdue(made) for made in calls):
        return
    children = processes.descendants(agent.pid)
    for made in calls:
        since = [child for child in children if child.started >= made.at - _START_SLACK]
        if made.call.tool in shells and any(_runs(child, made.call.summary) for child in since):
            yield Event(Kind.CALL_STARTED, now, Source.PROCESS, made.subagent, made.call)
        elif is_overdue(made) and not since:
            # Dated back, so that it settles no request about the call and hides nothing newer.
            at = math.nextafter(made.at, math.inf)
            yield Event(Kind.INTERRUPTED, at, Source.PROCESS, made.subagent, label="no news")


def _bare(command: str) -> str:
    """Without the quoting that a wrapper adds or a shell takes away."""
    return " ".join(re.sub(r"""['"\\]""", "", command).split())


def _runs(child: Process, command: str) -> bool:
    line, wanted = _bare(" ".join(processes.arguments(child.pid))), _bare(command)
    if not wanted or "/sayso/" in line:
        return False
    # Alone, or as what a shell was told to run. A mere mention, as by someone's hook, does not count.
    ending = "" if len(command) >= LONGEST_SUMMARY else r"(?:$| ?[;&)}<])"  # a long one was cut short
    pattern = rf"(?:^|(?: -\w*c|eval|[;&({{]) ){re.escape(wanted)}{ending}"
    return re.search(pattern, line) is not None
