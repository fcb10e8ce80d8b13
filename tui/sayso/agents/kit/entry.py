"""The command in an agent's settings. It never changes: Codex ties trust to its exact text."""

import re
import shlex
from pathlib import Path
from typing import Any

# In seconds. The hub owns a request's deadline, so the agent's own must never come first.
REQUEST_TIMEOUT = 86400
STATUS_TIMEOUT = 10

_OURS = re.compile(r"/bin/sh .*/sayso/hook'? [\w-]+ \S+ (tell|ask) ")


def command(launcher: Path, agent: str, event: str, *, asks: bool, neutral: str = "") -> str:
    """`neutral` is for an agent that wants some output even when Sayso has nothing to say."""
    # The tail makes any failure silent and harmless: exit 2 with a message would deny the tool.
    role = "ask" if asks else "tell"
    otherwise = f"echo {shlex.quote(neutral)}"
    tail = " || true" if not neutral else f" | grep . || {otherwise}" if asks else f"; {otherwise}"
    return f'/bin/sh {shlex.quote(str(launcher))} {agent} {event} {role} "$PPID" 2>/dev/null{tail}'


def runs(handler: dict[str, Any], launcher: Path) -> bool:
    return str(handler.get("command")).startswith(f"/bin/sh {shlex.quote(str(launcher))} ")


def is_ours(handler: dict[str, Any]) -> bool:
    text = handler.get("command")
    return isinstance(text, str) and _OURS.match(text) is not None
