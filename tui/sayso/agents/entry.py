"""The hook command in an agent's settings. It must never change: Codex ties trust to its exact text."""

import re
import shlex
from pathlib import Path
from typing import Any

# In seconds. The hub owns a request's deadline, so the agent's own must never come first.
REQUEST_TIMEOUT = 86400
STATUS_TIMEOUT = 10

_OUR_COMMAND = re.compile(r"/bin/sh .*/sayso/hook'? [\w-]+ \S+ (tell|ask) ")


def command(launcher: Path, agent: str, event: str, *, asks: bool, neutral: str = "") -> str:
    """The shell command for one event. `neutral` is printed when Sayso has no decision."""
    role = "ask" if asks else "tell"
    # Any failure must be silent and exit with 0: exit status 2 with a message would deny the call.
    call = f'/bin/sh {shlex.quote(str(launcher))} {agent} {event} {role} "$PPID" 2>/dev/null'
    if not neutral:
        return f"{call} || true"
    print_neutral = f"echo {shlex.quote(neutral)}"
    if asks:
        return f"{call} | grep . || {print_neutral}"
    return f"{call}; {print_neutral}"


def uses_launcher(handler: dict[str, Any], launcher: Path) -> bool:
    """Whether the handler runs this install's launcher, rather than one at another path."""
    return str(handler.get("command")).startswith(f"/bin/sh {shlex.quote(str(launcher))} ")


def is_ours(handler: dict[str, Any]) -> bool:
    """Whether any install of Sayso wrote the handler."""
    text = handler.get("command")
    return isinstance(text, str) and _OUR_COMMAND.match(text) is not None
