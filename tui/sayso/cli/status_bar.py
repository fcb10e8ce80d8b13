"""Short coloured counts for tmux's status bar. tmux asks every few seconds, so this imports very little."""

import json
import re
import sys
from collections import Counter
from typing import Any

from sayso.client import blocking
from sayso.protocol.wire import UserError

_MARKS = {
    "blocked": ("◆", "yellow,bold"),
    "failed": ("✗", "red"),
    "waiting": ("?", "cyan"),
    "busy": ("●", "blue"),
    "done": ("✓", "green"),
}
_BUSY = ("working", "review", "thinking")


def _sessions() -> list[dict[str, Any]]:
    try:
        snapshot = blocking.call("status")
    except blocking.NotRunning:
        from sayso.core import jsonio
        from sayso.hub.polling import offline

        snapshot = json.loads(jsonio.dumps(offline.snapshot()))
    return [row for row in snapshot["sessions"] if not row.get("cut_off")]


def _as_text(name: str) -> str:
    shown = "".join(char if char.isprintable() else "?" for char in name[:16])
    # tmux halves a run of them once if a bracket follows, and otherwise twice.
    return re.sub(r"(#+)(\[?)", lambda run: run[1] * (2 if run[2] else 4) + run[2], shown)


def show() -> None:
    try:
        rows = _sessions()
    except UserError:
        print("#[fg=red]sayso?#[default]")
        return
    counts = Counter(
        "blocked" if row["blocked"] else "busy" if row["state"] in _BUSY else row["state"] for row in rows
    )
    first = next((f" {_as_text(row['project'])}" for row in rows if row["blocked"]), "")
    parts = (
        f"#[fg={style}]{glyph}{counts[state]}{first * (state == 'blocked')} #[default]"
        for state, (glyph, style) in _MARKS.items()
        if counts[state]
    )
    sys.stdout.buffer.write("".join(parts).encode() + b"\n")
