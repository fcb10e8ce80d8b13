"""Whether a call runs or awaits approval. The transcript does not say, but the process tree shows it."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sayso.agents.codex.transcript import SHELL, UNATTENDED_MODES
from sayso.core.events import Event, Facts, Kind, Source
from sayso.system import processes

# After this time a command that needs no approval has started, and a patch has been applied.
_MAX_START_DELAY = 0.8
# How much older than its call a command's process may seem.
_CALL_TIME_SLACK = 1.5


class _Child(NamedTuple):
    started: float
    arguments: list[str]


def infer(calls: Sequence[Event], facts: Facts, now: float) -> Iterator[Event]:
    """Events for the unfinished calls that are seen to run, or that must be waiting for approval."""
    if facts.process is None:
        return
    has_shell_call = any(event.call.tool == SHELL for event in calls)
    children = _children(facts.process.pid) if has_shell_call else []
    is_attended = facts.mode not in UNATTENDED_MODES
    for event in calls:
        is_overdue = now - event.at > _MAX_START_DELAY
        if event.call.tool == SHELL and _is_running(event, children):
            yield Event(Kind.CALL_STARTED, now, Source.PROCESS, event.subagent, event.call)
        elif event.call.may_prompt and is_overdue and is_attended:
            just_after = math.nextafter(event.at, math.inf)
            yield Event(
                Kind.PROMPT_SHOWN, just_after, Source.PROCESS, event.subagent, label="permission prompt"
            )


def _children(pid: int) -> list[_Child]:
    return [_Child(child.started, processes.arguments(child.pid)) for child in processes.descendants(pid)]


def _is_running(event: Event, children: list[_Child]) -> bool:
    recent = (child for child in children if child.started >= event.at - _CALL_TIME_SLACK)
    return any(_runs_command(child.arguments, event.call.summary) for child in recent)


def _runs_command(arguments: list[str], command: str) -> bool:
    line = " ".join(arguments)
    if not arguments or not command or "/sayso/" in line:
        return False
    if command in line:
        return True
    # A shell replaces itself with a simple command, so only the program's name may be left to match.
    return os.path.basename(arguments[0]) in re.findall(r"[\w.+-]+", command)
