"""Handing a program's arguments and environment to a new pane, through a tmux buffer.

tmux limits a command to about 16 kB, and keeps a pane's command line for as long as the pane lasts. A buffer
has no such limit and is in memory only. The pane runs this module, which deletes the buffer and becomes
the program.
"""

import contextlib
import json
import os
import secrets
import signal
import sys
from collections.abc import Mapping, Sequence

from sayso.tmux.server import TmuxError, own_server, run

# These describe a terminal, so the new pane's own values count.
_PANE_VARIABLES = ("TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES")


def leave(server: str, arguments: Sequence[str], folder: str, variables: Mapping[str, str]) -> str:
    """Returns the buffer's name. Raises TmuxError."""
    buffer = f"sayso-{secrets.token_hex(8)}"
    passed_on = {name: value for name, value in variables.items() if name not in _PANE_VARIABLES}
    run(server, "load-buffer", "-b", buffer, "-", stdin=json.dumps([arguments, folder, passed_on]))
    return buffer


def command_for(buffer: str) -> list[str]:
    """What a pane must run to become the program that was left in the buffer."""
    # With -P, no module is loaded from the pane's folder.
    return [sys.executable, "-P", "-m", __name__, buffer]


def discard(server: str, buffer: str) -> None:
    """For when no pane has taken it."""
    with contextlib.suppress(TmuxError):
        run(server, "delete-buffer", "-b", buffer)


def _take(buffer: str) -> None:
    content = run(own_server() or "", "save-buffer", "-b", buffer, "-", ";", "delete-buffer", "-b", buffer)
    arguments, folder, variables = json.loads(content)
    variables |= {name: os.environ[name] for name in _PANE_VARIABLES if name in os.environ}
    variables["PWD"] = folder
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # Where tmux cannot enter a folder, it silently takes another.
    os.chdir(folder)
    os.execve(arguments[0], arguments, variables)


if __name__ == "__main__":
    try:
        _take(sys.argv[1])
    except (OSError, TmuxError) as error:
        sys.exit(f"sayso: {error}")
