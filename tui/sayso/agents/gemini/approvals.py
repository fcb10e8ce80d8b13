"""Whether a call runs or awaits approval. The transcript says nothing until all of a message's calls end."""

import math
from collections.abc import Iterator, Sequence

from sayso.agents.gemini.transcript import TOOLS
from sayso.core.events import Event, Facts, Kind, Process, Source
from sayso.system import processes

# After this time a command that needs no approval has started, and an edit has been made.
_MAX_START_DELAY = 3.0
# How much older than its call a command's process may seem.
_CALL_TIME_SLACK = 0.2
# How the shell tool's script begins, which tells it from hooks and MCP servers.
_SCRIPT_MARKER = "shopt -u promptvars"


def infer(calls: Sequence[Event], facts: Facts, now: float) -> Iterator[Event]:
    """Events for the unfinished calls that are seen to run, or that must be waiting for approval."""
    if facts.process is None or not calls:
        return
    shell_calls = [event for event in calls if event.call.tool in TOOLS.shell]
    scripts = _running_scripts(facts.process, since=shell_calls[0].at) if shell_calls else []
    if scripts:
        for event in shell_calls:
            # The tool may rewrite a command, so a lone call needs no match.
            command = event.call.summary.strip()
            if len(shell_calls) == 1 or any(command in script for script in scripts):
                yield Event(Kind.CALL_STARTED, now, Source.PROCESS, event.subagent, event.call)
        return
    # Only hooks report a session's `cwd`. They also report every prompt, so nothing need be guessed.
    has_hooks = bool(facts.cwd)
    if not has_hooks and _seems_blocked(calls, now):
        last = calls[-1]
        just_after = math.nextafter(last.at, math.inf)
        yield Event(Kind.PROMPT_SHOWN, just_after, Source.PROCESS, last.subagent, label="permission prompt")


def _running_scripts(agent: Process, since: float) -> list[str]:
    children = [
        child for child in processes.descendants(agent.pid) if child.started >= since - _CALL_TIME_SLACK
    ]
    command_lines = [" ".join(processes.arguments(child.pid)) for child in children]
    return [line for line in command_lines if _SCRIPT_MARKER in line]


def _seems_blocked(calls: Sequence[Event], now: float) -> bool:
    """Whether the latest batch of calls is overdue, and only a prompt can explain that."""
    last = calls[-1]
    batch = [event.call for event in calls if event.subagent == last.subagent]
    has_no_slow_call = all(call.may_prompt or call.tool in TOOLS.read for call in batch)
    may_prompt = any(call.may_prompt for call in batch)
    return has_no_slow_call and may_prompt and now - last.at > _MAX_START_DELAY
