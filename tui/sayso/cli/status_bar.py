"""Short coloured counts for tmux's status bar. tmux asks every few seconds, so this imports very little."""

import json
import re
import sys
from typing import Any

from sayso.client import blocking
from sayso.protocol.wire import UserError

# Each style brings its own background, since the bar may be any colour. None uses the first 16 colours,
# which a terminal's theme changes.
_RED = "fg=colour210,bg=colour234"
_MARKS = {
    "blocked": ("◆", "fg=colour16,bg=colour220,bold"),
    "failed": ("✗", _RED),
    "waiting": ("?", "fg=colour87,bg=colour234"),
    "busy": ("●", "fg=colour117,bg=colour234"),
    "done": ("✓", "fg=colour120,bg=colour234"),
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
        from sayso.hub import offline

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


def _styled(text: str, style: str) -> str:
    # `none` drops the bar's own attributes, such as dim or reverse.
    return f"#[none,{style}] {text} #[default]"


def show() -> None:
    try:
        rows = _sessions()
    except UserError:
        print(_styled("sayso?", _RED))
        return
    parts = []
    for group, (glyph, style) in _MARKS.items():
        members = [row for row in rows if _group(row) == group]
        if not members:
            continue
        text = f"{glyph}{len(members)}"
        if group == "blocked":
            text += f" {_as_text(members[0]['project'])}"
        parts.append(_styled(text, style))
    sys.stdout.buffer.write("".join(parts).encode() + b"\n")
