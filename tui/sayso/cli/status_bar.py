"""Short coloured counts for tmux's status bar. tmux asks every few seconds, so this imports very little."""

import json
import re
import sys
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
_MAX_NAME = 16
_BUSY = ("working", "review", "thinking")


def _sessions() -> list[dict[str, Any]]:
    try:
        snapshot = blocking.call("status")
    except blocking.NotRunning:
        from sayso.storage import running_hubs

        if running_hubs.adopt_folders():  # tmux may have been started without the XDG variables
            return _sessions()
        # Imported late, because it loads every adapter.
        from sayso.core import jsonio
        from sayso.hub.polling import offline

        snapshot = json.loads(jsonio.dumps(offline.snapshot()))
    return [row for row in snapshot["sessions"] if not row.get("cut_off")]


def _as_text(name: str) -> str:
    shown = "".join(char if char.isprintable() else "?" for char in name[:_MAX_NAME])
    return re.sub(r"(#+)(\[?)", _escape_hashes, shown)


def _escape_hashes(found: re.Match[str]) -> str:
    hashes, bracket = found.groups()
    # tmux halves a run of them once if a bracket follows, and otherwise twice.
    return hashes * (2 if bracket else 4) + bracket


def _group(row: dict[str, Any]) -> str:
    if row["blocked"]:
        return "blocked"
    if row["state"] in _BUSY:
        return "busy"
    return str(row["state"])


def show() -> None:
    try:
        rows = _sessions()
    except UserError:
        print("#[fg=red]sayso?#[default]")
        return
    parts = []
    for group, (glyph, style) in _MARKS.items():
        members = [row for row in rows if _group(row) == group]
        if not members:
            continue
        text = f"{glyph}{len(members)}"
        if group == "blocked":
            text += f" {_as_text(members[0]['project'])}"
        parts.append(f"#[fg={style}]{text} #[default]")
    sys.stdout.buffer.write("".join(parts).encode() + b"\n")
